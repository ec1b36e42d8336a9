import { existsSync } from "node:fs";
import { copyFile, cp, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { extract } from "tar";
import { z } from "zod";
import { runTool } from "../tool";
import { sdkVersion } from "./downloads";

const NPM = { name: "npm", ifMissing: "It packs and installs gpuplane, and comes with Node." };
const LOCK = "package-lock.json";

/** A list, and from npm 12 an object by package name. */
const Listing = z.preprocess(
  (listing): unknown[] => Object.values(listing as object),
  z.tuple([z.object({ filename: z.string() })]),
);

/** Writes the package's tarball to `folder`. It holds only the `files` of package.json: a checkout also has keys and state. */
export async function packTarball(root: string, folder: string): Promise<string> {
  const listing = await runTool(NPM, ["pack", "--json", "--ignore-scripts", `--pack-destination=${folder}`], {
    cwd: root,
  });
  return join(folder, Listing.parse(JSON.parse(listing.toString()))[0].filename);
}

/** Makes `target` a compiled copy of this package, with its dependencies, and a site project. No install script runs. */
export async function stagePackage(root: string, target: string): Promise<void> {
  await mkdir(target, { recursive: true });
  const tarball = await packTarball(root, target);
  await extract({ file: tarball, cwd: target, strip: 1, strict: true, preserveOwner: false });
  await rm(tarball);

  // Only a checkout has a lock file. Elsewhere, package.json pins every direct dependency but the Pulumi SDK.
  const isLocked = existsSync(join(root, LOCK));
  if (isLocked) await copyFile(join(root, LOCK), join(target, LOCK));
  const install = isLocked ? ["ci"] : ["install", "--save-prod", "--save-exact", `@pulumi/pulumi@${sdkVersion()}`];
  // What is left is plain JavaScript, the same for every platform.
  const only = [`--prefix=${target}`, "--omit=dev", "--omit=optional", "--ignore-scripts"];
  const quiet = ["--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"];
  await runTool(NPM, [...install, ...only, ...quiet], { cwd: target });
  await rm(join(target, LOCK), { force: true });

  if (!existsSync(join(target, "dist"))) await runTool(NPM, ["run", "compile"], { cwd: target });
  await cp(join(target, "packaging", "site"), target, { recursive: true });
}
