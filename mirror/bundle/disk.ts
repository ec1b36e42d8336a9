import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, rename, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";

export type Algorithm = "sha1" | "sha256" | "sha512";

/** For `catch`: a missing file is undefined, and any other fault stays one. */
export function ifMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
  throw error;
}

export function hashFile(path: string, algorithm: Algorithm = "sha256"): Promise<string | undefined> {
  const hash = createHash(algorithm);
  return pipeline(createReadStream(path), hash).then(() => hash.digest("hex"), ifMissing);
}

export async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(ifMissing))?.size ?? 0;
}

export async function moveTo(path: string, from: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rename(from, path);
}

export interface Tool {
  readonly name: string;
  /** Follows "NAME is not on PATH". */
  readonly ifMissing: string;
}

/** skopeo writes `time="…" level=fatal msg="…"`. */
function withoutLogFields(line: string): string {
  return /^time=".*?" level=\w+ msg="(.*)"\s*$/.exec(line)?.[1]?.replaceAll('\\"', '"') ?? line;
}

/** Gives the tool's stdout. */
export function runTool(
  tool: Tool,
  args: readonly string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const settings = { env: process.env, ...options, encoding: "buffer", maxBuffer: 2 ** 26 } as const;
    execFile(tool.name, args, settings, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      if (error.code === "ENOENT") return reject(new Error(`${tool.name} is not on PATH. ${tool.ifMissing}`));
      const lines = stderr.toString().trim().split("\n").slice(-8).map(withoutLogFields);
      const reason = lines.join(" ") || `status ${error.signal ?? error.code}`;
      reject(new Error(`${tool.name} ${args[0]} failed: ${reason}`));
    });
  });
}
