import { pipeline, Readable } from "node:stream";
import { createGunzip, gzipSync } from "node:zlib";
import { Header, Parser } from "tar";

const BLOCK = 512;

export interface Piece {
  readonly path: string;
  readonly data: Buffer;
}

/** The files of a .tar.gz as they pass by, each in one piece or more. */
export async function* piecesOf(archive: AsyncIterable<Uint8Array>): AsyncGenerator<Piece> {
  const ready: Piece[] = [];
  let failure: Error | undefined;
  const parser = new Parser({
    strict: true,
    filter: (_, entry) => "type" in entry && entry.type === "File",
    onReadEntry: (entry) => {
      ready.push({ path: entry.path, data: Buffer.alloc(0) });
      entry.on("data", (data) => ready.push({ path: entry.path, data }));
    },
  }).on("error", (error: Error) => (failure ??= error));
  // The last stream of a pipeline throws the error of any other.
  for await (const chunk of pipeline(Readable.from(archive), createGunzip(), () => undefined)) {
    parser.write(chunk as Buffer);
    if (failure) throw failure;
    yield* ready.splice(0);
  }
  parser.end();
  if (failure) throw failure;
}

/** A .tar.gz without its end mark. Put before another, it makes one archive of both. */
export function openEndedArchive(files: ReadonlyMap<string, string>): Buffer {
  const blocks = [...files].flatMap(([path, text]) => {
    const content = Buffer.from(text);
    const header = Buffer.alloc(BLOCK);
    new Header({ path, type: "File", size: content.length, mode: 0o600, mtime: new Date() }).encode(header, 0);
    return [header, content, Buffer.alloc((BLOCK - (content.length % BLOCK)) % BLOCK)];
  });
  return gzipSync(Buffer.concat(blocks));
}
