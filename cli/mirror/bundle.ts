import { join, resolve } from "node:path";
import { ARCHITECTURES } from "../../config/mirror";
import { Publishers } from "../../mirror/bundle/download/publishers";
import { downloadsOf, lockAfter, type Made, makeBundle, type Order, wantedImages } from "../../mirror/bundle/make";
import { type OperatorKit, operatorParts, operatorVersions } from "../../mirror/bundle/operator/downloads";
import { refuseIfAny } from "../../mirror/bundle/transfers";
import { inventory, readBundledCharts } from "../../mirror/inventory";
import { lockPath, readLock, writeLock } from "../../mirror/lock";
import { loadStack, PACKAGE_ROOT } from "../project";
import type { BundleOptions } from "./bundle-commands";
import { mebibytes, withProgress } from "./progress";

function operatorKits(kubernetes: string, { operator = [], pulumiVersion }: BundleOptions): OperatorKit[] {
  if (pulumiVersion && operator.length === 0) throw new Error("--pulumi-version needs --operator.");
  return operator.map((name) => {
    const [os = "", architecture = ""] = name.split("-");
    const versions = { ...operatorVersions(PACKAGE_ROOT, kubernetes), ...(pulumiVersion && { pulumi: pulumiVersion }) };
    return {
      packageRoot: PACKAGE_ROOT,
      platform: { os, architecture },
      parts: operatorParts(versions, { os, architecture }),
    };
  });
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [heading, ...lines.map((line) => `  ${line}`)] : [];
}

function report(made: Made, root: string, stackFile: string): string {
  const { architectures, files, images } = made.contents;
  const size = mebibytes(files.reduce((sum, file) => sum + file.size, 0));
  const unchecked = files.filter(({ checksumUrl }) => !checksumUrl).map(({ path }) => path);
  return [
    ...section("No publisher's checksum exists for these, so the lock pins them as they first came:", unchecked),
    ...section("Left out, since an install does not need them and they are not published:", made.leftOut),
    ...section(
      "For the operator's machine:",
      made.operatorArchives.map((path) => join(root, path)),
    ),
    `${root} holds ${files.length} files (${size}) for ${architectures.join(" and ")}, and ${images.length} images.`,
    `Commit ${lockPath(stackFile)}. Take the project and that folder to the site.`,
  ].join("\n");
}

export async function runBundle(options: BundleOptions): Promise<void> {
  const { site, file } = loadStack(options);
  const root = resolve(options.out);
  const lock = readLock(file);
  const architectures = options.arch ?? [...(lock?.architectures.length ? lock.architectures : ARCHITECTURES)];
  const { files } = inventory(site, architectures);
  const order: Order = {
    architectures,
    files: downloadsOf(files),
    byHand: files.filter(({ url }) => !url).map(({ path }) => path),
    async imagesOf(folder) {
      const needed = inventory(site, architectures, { charts: await readBundledCharts(site, folder) });
      refuseIfAny(
        options.images ? needed.unresolved.map(({ name, reason }) => `${name}: ${reason}`) : [],
        "The site needs these images, and they cannot be named:",
        "An install from this bundle would stop at them, so no image was copied and the lock was not changed.",
      );
      return wantedImages(site, needed.images, architectures, lock);
    },
    withImages: options.images ?? false,
    operatorKits: operatorKits(site.versions.kubernetes, options),
    lock: {
      name: lockPath(file),
      files: new Map(Object.entries(lock?.files ?? {}).map(([path, { sha256 }]) => [path, sha256])),
    },
  };

  const publishers = new Publishers();
  const made = await withProgress(process.stderr, (progress) =>
    makeBundle(root, order, publishers, { jobs: options.jobs, progress }),
  ).finally(() => publishers.close());
  writeLock(file, lockAfter(lock, made));
  console.log(report(made, root, file));
}
