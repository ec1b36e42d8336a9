import { copyFile, mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { create, extract } from "tar";
import { replaceFile } from "../../write-file";
import { hashFile, moveTo } from "../disk";
import type { BundleFolder } from "../folder";
import type { OperatorKit } from "./downloads";
import { stagePackage } from "./package";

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
      await extract({
        file: join(folder.cache, part.path),
        cwd,
        strip: part.strip,
        strict: true,
        preserveOwner: false,
      });
      if (!(await hashFile(join(cwd, part.program)))) throw new Error(`${part.url} does not hold ${part.program}.`);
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
