import { lstatSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sdkVersion } from "../../mirror/bundle/operator/downloads";
import { CACHE_FOLDER } from "../../mirror/files/cache";
import { PACKAGE_ROOT } from "../project";
import type { Dependency } from "./origin";

export type Files = ReadonlyMap<string, string | Buffer>;

/** A folder may have these already; then it keeps its own. */
export function conveniences(spec: string): ReadonlyMap<string, string> {
  const scripts =
    "# The Pulumi packages would download their plugins while they install. Pulumi does that itself, when it can.\nignore-scripts=true\n";
  const kind = /^git/.test(spec) ? "git" : /^https?:/.test(spec) ? "remote" : undefined;
  return new Map([
    [".npmrc", scripts + (kind ? `# From npm 12, a dependency's URL must be allowed.\nallow-${kind}=root\n` : "")],
    [".gitignore", `node_modules/\n${CACHE_FOLDER}/\ngpuplane-bundle/\n*.tar.gz.age\ngpuplane-support-*.tar.gz\n`],
  ]);
}

export const PROGRAM_FILES = ["Pulumi.yaml", "index.js"];

export function programFiles(): Files {
  return new Map(PROGRAM_FILES.map((name) => [name, readFileSync(join(PACKAGE_ROOT, "packaging", "site", name))]));
}

export function packageFiles({ spec, tarball }: Dependency): Files {
  const manifest = { private: true, dependencies: { "@pulumi/pulumi": sdkVersion(), gpuplane: spec } };
  const files = new Map<string, string | Buffer>([["package.json", `${JSON.stringify(manifest, null, 2)}\n`]]);
  return tarball ? files.set(tarball.name, tarball.content) : files;
}

/** A dangling link counts. */
export function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function refuseExisting(folder: string, names: readonly string[]): void {
  const taken = names.filter((name) => exists(join(folder, name)));
  if (taken.length === 0) return;
  throw new Error(
    `Nothing was written, because ${folder} already has ${taken.join(", ")}. Choose another folder, or move them away.`,
  );
}

/** Writes all of them or none, and replaces nothing. */
export function createFiles(folder: string, files: Files): void {
  refuseExisting(folder, [...files.keys()]);
  const firstMade = mkdirSync(folder, { recursive: true });
  const begun: string[] = [];
  try {
    for (const [name, content] of files) {
      begun.push(join(folder, name));
      writeFileSync(join(folder, name), content, { flag: "wx" });
    }
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    // Somebody else has just made the last one.
    if (code === "EEXIST") begun.pop();
    for (const path of begun) rmSync(path, { force: true });
    if (code !== "EEXIST")
      for (let made = folder; firstMade && made.startsWith(firstMade); made = dirname(made)) rmdirSync(made);
    throw new Error(`Nothing was written: ${message}`, { cause });
  }
}
