import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { ARCHITECTURES } from "../../config/mirror";
import { parseJson } from "../../lib/merge";
import { replaceFile } from "../../lib/write-file";
import { CHECKSUMS, PLAIN_PATH } from "../layout";
import { ifMissing } from "./disk";
import { CONTENTS_FILE } from "./folder";

const FORMAT = 1;

const Digest = z.string().regex(/^sha256:[\da-f]{64}$/);
const Path = z.string().regex(PLAIN_PATH);

const Contents = z.object({
  format: z.literal(FORMAT),
  architectures: z.array(z.enum(ARCHITECTURES)).min(1),
  files: z.array(
    z.object({
      path: Path,
      sha256: z.string().regex(/^[\da-f]{64}$/),
      size: z.int(),
      /** Null for a file that was put there by hand. */
      url: z.string().nullable(),
      /** Null where the publisher gives no checksum. */
      checksumUrl: z.string().nullable(),
    }),
  ),
  images: z.array(
    z.object({ reference: z.string(), registry: z.string(), repository: Path, tag: Path.optional(), digest: Digest }),
  ),
});

export type Contents = Omit<z.infer<typeof Contents>, "format">;
export type BundledFile = Contents["files"][number];

/** Undefined until a run has finished. */
export async function readContents(root: string): Promise<Contents | undefined> {
  const file = join(root, CONTENTS_FILE);
  const text = await readFile(file).catch(ifMissing);
  if (text === undefined) return undefined;
  const json = parseJson(text);
  const format = z.object({ format: z.number() }).safeParse(json).data?.format ?? FORMAT;
  if (format > FORMAT) {
    throw new Error(`${file} has format ${format}, and this gpuplane reads ${FORMAT}. Use the gpuplane that made it.`);
  }
  const contents = Contents.safeParse(json).data;
  if (!contents) throw new Error(`${file} is not as \`gpuplane bundle\` writes it. Make the bundle in another folder.`);
  return contents;
}

export function formatChecksums(checksums: ReadonlyMap<string, string>): string {
  return [...checksums.keys()]
    .sort()
    .map((path) => `${checksums.get(path)}  ${path}\n`)
    .join("");
}

export function checksumsOf({ files }: Contents): Map<string, string> {
  return new Map(files.map(({ path, sha256 }) => [path, sha256]));
}

export function writeContents(root: string, contents: Contents): void {
  replaceFile(join(root, CHECKSUMS), formatChecksums(checksumsOf(contents)));
  replaceFile(join(root, CONTENTS_FILE), `${JSON.stringify({ format: FORMAT, ...contents }, null, 2)}\n`);
}
