import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

function nearest(file: string, folder: string): string | undefined {
  if (existsSync(join(folder, file))) return folder;
  return dirname(folder) === folder ? undefined : nearest(file, dirname(folder));
}

/** gpuplane's own folder: a checkout, or one in node_modules. */
export const PACKAGE_ROOT = nearest("package.json", __dirname) ?? dirname(__dirname);

/** A checkout is a project too, which its command falls back on. */
export const OWN_PROJECT = existsSync(join(PACKAGE_ROOT, "Pulumi.yaml")) ? PACKAGE_ROOT : undefined;

/** Where `pulumi` runs and charts are cached. As Pulumi does, it looks for Pulumi.yaml from a folder upwards. */
export function projectOf(stackFile?: string): string {
  return (
    (stackFile && nearest("Pulumi.yaml", dirname(resolve(stackFile)))) ??
    nearest("Pulumi.yaml", process.cwd()) ??
    OWN_PROJECT ??
    process.cwd()
  );
}
