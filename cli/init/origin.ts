// How a site depends on gpuplane.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { valueAt } from "../../lib/merge";
import { packTarball } from "../../mirror/bundle/operator/archive";

export interface Dependency {
  /** As package.json has it. */
  readonly spec: string;
  /** A tarball is copied into the site, so that a teammate's `npm install` finds it too. */
  readonly tarball?: { readonly name: string; readonly content: Buffer };
}

/** Undefined where the file or the key is not there. */
export function jsonValue(file: string, ...path: string[]): unknown {
  try {
    return existsSync(file) ? valueAt(JSON.parse(readFileSync(file, "utf8")), path) : undefined;
  } catch (cause) {
    throw new Error(`Cannot read ${file}: ${(cause as Error).message}`, { cause });
  }
}

function fromTarball(file: string): Dependency {
  return { spec: `file:${basename(file)}`, tarball: { name: basename(file), content: readFileSync(file) } };
}

function tarballAt(spec: string, base: string): string | undefined {
  const path = resolve(base, spec.replace(/^file:(\/\/)?/, ""));
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? path : undefined;
}

/** The tarball that the site in `folder` was installed from, if committing that folder would leave it behind. */
export function tarballOutside(folder: string, spec: string): Dependency["tarball"] {
  const file = tarballAt(spec, folder);
  return file && !file.startsWith(`${folder}${sep}`) ? fromTarball(file).tarball : undefined;
}

/** package.json is committed, so a token must not reach it. */
function withoutCredentials(url: string): string {
  return url.replace(/^((?:git\+)?https?:\/\/)[^/]*@/, "$1");
}

function named(spec: string): Dependency {
  const tarball = tarballAt(spec, ".");
  if (tarball) return fromTarball(tarball);
  if (/^(?!file:)[a-z+]+:./.test(spec)) return { spec: withoutCredentials(spec) };
  throw new Error(`--package is ${spec}, which is neither a file nor a URL. Name a tarball, or git+https://HOST/PATH.`);
}

/** npm notes where each package of a project came from, a git URL with its commit. */
function recorded(root: string): Dependency | undefined {
  const modules = dirname(root);
  const origin = jsonValue(
    join(modules, ".package-lock.json"),
    "packages",
    `node_modules/${basename(root)}`,
    "resolved",
  );
  if (typeof origin !== "string") return undefined;
  if (!origin.startsWith("file:")) return { spec: withoutCredentials(origin) };
  const tarball = tarballAt(origin, dirname(modules));
  return tarball ? fromTarball(tarball) : undefined;
}

/** For a checkout, a global install, or a tarball that is gone. */
async function packed(root: string): Promise<Dependency> {
  const folder = mkdtempSync(join(tmpdir(), "gpuplane-init-"));
  try {
    return fromTarball(await packTarball(root, folder));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function dependencyOn(root: string, spec: string | undefined): Promise<Dependency> {
  return spec === undefined ? (recorded(root) ?? packed(root)) : named(spec);
}
