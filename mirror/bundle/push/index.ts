import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Lock } from "../../../config/mirror";
import type { Site } from "../../../config/site";
import { fileInventory, parseChecksums } from "../../inventory/files";
import { CHECKSUMS, isRouted } from "../../layout";
import { checksumsOf, type Contents } from "../contents";
import { hashFile, ifMissing } from "../disk";
import { ImageLayout } from "../images/layout";
import { type Meter, type Pace, refuseIfAny, transferAll } from "../transfers";
import type { Account } from "./account";
import { chooseRoot, HostedImage } from "./hosted-registry";
import { RawRepository } from "./raw-repository";

/** Why a bundle does not go with this stack. The folder that it would be uploaded to follows from the stack alone. */
export function misfits(site: Site, lock: Lock | undefined, { architectures, files, images }: Contents): string[] {
  const held = new Set(files.map(({ path }) => path));
  const lacking = fileInventory(site, architectures).filter(({ path, optional }) => !optional && !held.has(path));
  const pinned = [
    ...files.map(({ path, sha256 }) => [path, sha256, lock?.files[path]?.sha256]),
    ...images.map(({ reference, digest }) => [reference, digest, lock?.images[reference]?.digest]),
  ];
  return [
    ...lacking.map(({ path }) => `It lacks ${path}.`),
    ...pinned.flatMap(([name, bundled, locked]) =>
      locked && locked !== bundled ? [`${name} is ${bundled} in it, and ${locked} in the lock.`] : [],
    ),
  ];
}

/** Hosts pull from these directly, so an upload would go to the publisher. */
export function unroutedRegistries(site: Site, { images }: Contents): string[] {
  return [...new Set(images.map(({ registry }) => registry))].filter((registry) => !isRouted(site, registry));
}

/** Reads every byte, since a bundle travels on a disk or through a transfer gateway. */
async function verifyBundle(root: string, contents: Contents, layout: ImageLayout, pace: Pace): Promise<void> {
  const listed = parseChecksums((await readFile(join(root, CHECKSUMS), "utf8").catch(ifMissing)) ?? "");
  const files = await transferAll(
    contents.files,
    ({ path }) => path,
    pace,
    async ({ path, sha256 }) => {
      const actual = await hashFile(join(root, path));
      if (actual === undefined) throw new Error("It is missing.");
      if (actual !== sha256) throw new Error(`It has SHA-256 ${actual}, and was bundled with ${sha256}.`);
      if (listed.get(path) !== sha256) throw new Error(`${CHECKSUMS} does not list it as it was bundled.`);
    },
  );
  const images = await transferAll(
    contents.images,
    ({ reference }) => reference,
    pace,
    async ({ digest }) => {
      const flaw = await layout.flawOf(digest);
      if (flaw) throw new Error(`${layout.pathOf(flaw)} is missing or damaged.`);
    },
  );
  refuseIfAny(
    [...files.problems, ...images.problems],
    `The bundle in ${root} is damaged, so nothing was uploaded:`,
    "Copy it again, or repair it by running `gpuplane bundle` on it.",
  );
}

export interface Destination extends Account {
  /** Absent where the files are in a folder on each host, and only images go to a server. */
  readonly bundleUrl: string | undefined;
  /** The API roots at which the hosts may look for a registry's images, in their order. */
  readonly rootsOf: (registry: string) => readonly string[];
  readonly overwrite: boolean;
}

export interface Pushed {
  readonly uploaded: number;
  readonly skipped: number;
}

/** A file or an image. */
interface Item {
  readonly name: string;
  readonly digest: string;
  current(meter: Meter): Promise<string | undefined>;
  upload(meter: Meter): Promise<void>;
}

function nameOf({ name }: Item): string {
  return name;
}

function fileItems(root: string, { files }: Contents, raw: RawRepository): Item[] {
  return files.map(({ path, sha256 }) => ({
    name: path,
    digest: sha256,
    current: (meter) => raw.sha256Of(path, meter),
    upload: (meter) => raw.put(path, { file: join(root, path) }, meter),
  }));
}

async function imageItems({ images }: Contents, layout: ImageLayout, destination: Destination): Promise<Item[]> {
  const roots = new Map<string, string>();
  const items: Item[] = [];
  for (const image of images) {
    const { registry, digest } = image;
    const root = roots.get(registry) ?? (await chooseRoot(destination.http, destination.rootsOf(registry)));
    roots.set(registry, root);
    const hosted = new HostedImage(destination, root, image);
    items.push({
      name: image.reference,
      digest,
      current: () => hosted.currentDigest(),
      upload: (meter) => hosted.push(layout, meter),
    });
  }
  return items;
}

/** Compares everything before it uploads anything. SHA256SUMS goes last, so it never lists what is not there. */
export async function pushBundle(
  root: string,
  contents: Contents,
  destination: Destination,
  pace: Pace,
): Promise<Pushed> {
  const layout = new ImageLayout(root);
  await verifyBundle(root, contents, layout, pace);
  const raw = destination.bundleUrl ? new RawRepository(destination, destination.bundleUrl) : undefined;
  // A wrong address or password shows here, once, and not for each file.
  await raw?.checksums();
  const items = [...(raw ? fileItems(root, contents, raw) : []), ...(await imageItems(contents, layout, destination))];

  const compared = await transferAll(items, nameOf, pace, async (item, meter) => ({
    item,
    current: await item.current(meter),
  }));
  refuseIfAny(compared.problems, "The mirror could not be read:", "Nothing was uploaded.");
  const due = compared.results.filter(({ item, current }) => current !== item.digest);
  const conflicts = due.filter(({ current }) => current !== undefined && !destination.overwrite);
  refuseIfAny(
    conflicts.map(({ item, current }) => `${item.name} is ${current} there, and ${item.digest} in the bundle.`),
    "The mirror holds other bytes under these names, so nothing was uploaded:",
    "Another cluster may depend on them. To replace them, add --overwrite.",
  );

  const uploads = await transferAll(
    due,
    ({ item }) => item.name,
    pace,
    async ({ item, current }, meter) => {
      await item.upload(meter);
      pace.progress.say(`${(current ? "replaced" : "uploaded").padEnd(10)} ${item.name}`);
    },
  );
  refuseIfAny(
    uploads.problems,
    "These were not uploaded:",
    `${CHECKSUMS} was not changed. The same command uploads the rest.`,
  );

  await raw?.list(checksumsOf(contents));
  return { uploaded: due.length, skipped: items.length - due.length };
}
