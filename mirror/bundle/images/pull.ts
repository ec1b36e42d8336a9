import { mkdtemp, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { sizeOf } from "../disk";
import { NotPublished } from "../download/publishers";
import type { Meter } from "../transfers";
import type { BundledImage, ImageLayout } from "./layout";
import type { Skopeo } from "./skopeo";

const METER_EVERY_MS = 500;

export interface WantedImage extends Omit<BundledImage, "digest"> {
  /** From the reference itself, or from the lock. The tag is then not looked up. */
  readonly digest?: string | undefined;
  readonly architectures: readonly string[];
  /** Left out if its publisher has no such image. */
  readonly optional?: boolean | undefined;
  /** Why its tag may be wrong. */
  readonly assumed?: string | undefined;
}

export interface ImageSource {
  readonly skopeo: Pick<Skopeo, "digestOf" | "copy">;
  readonly layout: ImageLayout;
  readonly scratch: string;
}

async function filesIn(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => name !== "version").map((name) => join(folder, name));
}

async function copyIn(name: string, { skopeo, layout, scratch }: ImageSource, meter: Meter): Promise<void> {
  const folder = await mkdtemp(join(scratch, "image-"));
  const measure = async (): Promise<void> => {
    const sizes = await Promise.all((await filesIn(folder)).map(sizeOf));
    meter(sizes.reduce((sum, size) => sum + size, 0));
  };
  const timer = setInterval(() => void measure().catch(() => undefined), METER_EVERY_MS);
  try {
    await skopeo.copy(name, folder).finally(() => clearInterval(timer));
    for (const file of await filesIn(folder)) await layout.take(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function pullImage(
  wanted: WantedImage,
  source: ImageSource,
  meter: Meter,
): Promise<{ image: BundledImage; how: "kept" | "downloaded"; lacking: string[] }> {
  const { reference, registry, repository, tag } = wanted;
  const { skopeo, layout } = source;
  const digest = wanted.digest ?? (await skopeo.digestOf(`${registry}/${repository}:${tag}`));
  const isKept = (await layout.flawOf(digest)) === undefined;
  if (!isKept) await copyIn(`${registry}/${repository}@${digest}`, source, meter);
  const flaw = await layout.flawOf(digest);
  if (flaw) throw new Error(`skopeo's copy of ${digest} lacks ${flaw}, so its digest was not preserved.`);

  const offered = await layout.linuxArchitectures(digest);
  const lacking = wanted.architectures.filter((each) => !offered.includes(each));
  if (lacking.length === wanted.architectures.length) {
    throw new NotPublished(
      `It is published for ${offered.join(", ") || "no Linux"}, and not for ${lacking.join(" or ")}.`,
    );
  }
  return { image: { reference, registry, repository, tag, digest }, how: isKept ? "kept" : "downloaded", lacking };
}
