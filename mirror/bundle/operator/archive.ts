import { existsSync } from "node:fs";
import { chmod, copyFile, mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { create, extract } from "tar";
import { z } from "zod";
import { replaceFile } from "../../../lib/write-file";
import { hashFile, moveTo, runTool } from "../disk";
import type { BundleFolder } from "../folder";
import { type OperatorKit, sdkVersion } from "./downloads";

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

/** Makes `target` a compiled copy of this package, with its dependencies. No install script runs. */
async function stagePackage(root: string, target: string): Promise<void> {
  await mkdir(target, { recursive: true });
  const tarball = await packTarball(root, target);
  await extract({ file: tarball, cwd: target, strip: 1, strict: true, preserveOwner: false });
  await rm(tarball);

  // Only a checkout has a lock file. Elsewhere, package.json pins every direct dependency but the Pulumi SDK.
  const isLocked = existsSync(join(root, LOCK));
  if (isLocked) await copyFile(join(root, LOCK), join(target, LOCK));
  // npm would resolve these too, though it installs none.
  else await runTool(NPM, ["pkg", "delete", "devDependencies"], { cwd: target });
  const install = isLocked ? ["ci"] : ["install", "--save-prod", "--save-exact", `@pulumi/pulumi@${sdkVersion()}`];
  // What is left is plain JavaScript, the same for every platform.
  const only = [`--prefix=${target}`, "--omit=dev", "--omit=optional", "--ignore-scripts"];
  const quiet = ["--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"];
  await runTool(NPM, [...install, ...only, ...quiet], { cwd: target });
  await rm(join(target, LOCK), { force: true });

  if (!existsSync(join(target, "dist"))) await runTool(NPM, ["run", "compile"], { cwd: target });
}

const TOP = "gpuplane-operator";

/** Packs one platform's downloaded parts with this package, and gives the archive's path in the bundle. */
export async function packOperator(
  folder: BundleFolder,
  { packageRoot, platform, parts }: OperatorKit,
): Promise<string> {
  const path = `operator/${TOP}-${platform.os}-${platform.architecture}.tar.gz`;
  const stage = await mkdtemp(join(folder.scratch, "operator-"));
  const top = join(stage, TOP);
  try {
    for (const part of parts) {
      const cwd = join(top, part.unpackTo);
      await mkdir(cwd, { recursive: true });
      const [file, program] = [join(folder.cache, part.path), join(cwd, part.program)];
      if (part.strip === undefined) await copyFile(file, program).then(() => chmod(program, 0o755));
      else await extract({ file, cwd, strip: part.strip, strict: true, preserveOwner: false });
      if (!(await hashFile(program))) throw new Error(`${part.url} does not hold ${part.program}.`);
    }
    await stagePackage(packageRoot, join(top, "gpuplane"));
    await copyFile(join(__dirname, "activate.sh"), join(top, "activate"));
    await mkdir(join(top, "bin"));
    await symlink("../gpuplane/cli/gpuplane.js", join(top, "bin", "gpuplane"));

    const packed = join(stage, "packed");
    await create({ file: packed, cwd: stage, gzip: { level: 3 }, portable: true, strict: true }, [TOP]);
    const digest = await hashFile(packed);
    await moveTo(join(folder.root, path), packed);
    replaceFile(join(folder.root, `${path}.sha256`), `${digest}  ${basename(path)}\n`);
    return path;
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
