import { createHash, type Hash } from "node:crypto";
import { Readable } from "node:stream";
import { Decrypter, Encrypter } from "age-encryption";
import { HostFailure, refusal, Refused } from "../refusal";
import { carriedFiles, type CarriedKeys, contentsOf, NewerFormat, SNAPSHOT, type Contents } from "./contents";
import { decryptHostBackup, KeyMissing } from "./host-cipher";
import { openEndedArchive, piecesOf } from "./tar";

/** Everything but the snapshot is held in memory. */
const SMALL_FILES_LIMIT = 16 * 2 ** 20;

/** A backup is read several times and never unpacked here, so that no key lies on this machine's disk. */
export interface Source {
  readonly name: string;
  readonly open: () => AsyncIterable<Buffer>;
  /** Asked only for a file of `gpuplane backup`. */
  readonly passphrase: () => Promise<string>;
  /** Asked only for a backup that a host has encrypted. */
  readonly keys?: () => Promise<readonly string[]>;
}

export interface Backup extends Contents {
  readonly readSnapshot: () => AsyncIterable<Buffer>;
}

function webStream(chunks: AsyncIterable<Buffer>): ReadableStream<Uint8Array> {
  return Readable.toWeb(Readable.from(chunks)) as ReadableStream<Uint8Array>;
}

/** A host's own backup with the stack's keys added, encrypted so that `age --decrypt` opens it too. */
export async function* sealBackup(
  onHost: AsyncIterable<Buffer>,
  keys: CarriedKeys,
  passphrase: string,
): AsyncIterable<Uint8Array> {
  const encrypter = new Encrypter();
  encrypter.setPassphrase(passphrase);
  yield* await encrypter.encrypt(webStream(prefixed(openEndedArchive(carriedFiles(keys)), onHost)));
}

async function* prefixed(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  yield* rest;
}

/** An age file and a host's encrypted one begin with their formats' names, and a gzip file never with a letter. */
async function* inTheClear(source: Source): AsyncGenerator<Uint8Array> {
  const chunks = Readable.from(source.open())[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>;
  try {
    const first = await chunks.next();
    if (first.done) return;
    const whole = prefixed(first.value, chunks);
    const initial = first.value.toString("latin1", 0, 1);
    if (initial === "g") {
      yield* decryptHostBackup(whole, (await source.keys?.()) ?? []);
    } else if (initial === "a") {
      const decrypter = new Decrypter();
      decrypter.addPassphrase(await source.passphrase());
      yield* await decrypter.decrypt(webStream(whole));
    } else {
      yield* whole;
    }
  } finally {
    await chunks.return?.();
  }
}

async function readContents(source: Source): Promise<Contents> {
  const files = new Map<string, { size: number; hash: Hash; kept: Buffer[] }>();
  let held = 0;
  for await (const { path, data } of piecesOf(inTheClear(source))) {
    const file = files.get(path) ?? { size: 0, hash: createHash("sha256"), kept: [] };
    files.set(path, file);
    file.size += data.length;
    file.hash.update(data);
    if (path === SNAPSHOT) continue;
    file.kept.push(data);
    held += data.length;
    if (held > SMALL_FILES_LIMIT) throw new Error(`it holds ${path}, which is too large for a backup's file`);
  }
  return contentsOf(
    new Map(
      [...files].map(([path, { size, hash, kept }]) => [
        path,
        { size, sha256: hash.digest("hex"), content: Buffer.concat(kept) },
      ]),
    ),
  );
}

function explain(name: string, error: unknown): unknown {
  if (error instanceof Refused || error instanceof HostFailure) return error;
  const why = "Only a whole backup can take the place of the cluster's data.";
  if (error instanceof KeyMissing) {
    const lack = error.keysTried > 0 ? "backupKey is another" : "no backupKey was found";
    return new Refused([
      refusal("backup-key", [], {
        found: `${name} is encrypted to the key ${error.wanted.slice(0, 16)}, and ${lack}`,
        why: "No host has the key that opens its backups.",
        remedy:
          "Set GPUPLANE_BACKUP_KEY to the output backupKey of the stack that it was taken under. " +
          "`gpuplane root-ca` takes that key from a file of `gpuplane backup`.",
      }),
    ]);
  }
  // age-encryption has no classes of errors.
  const cause = (error as Error).message.replace(/^invalid tag$/, "it was cut short or altered");
  if (cause.startsWith("no identity matched")) {
    const remedy = "Give the passphrase that it was made with. GPUPLANE_BACKUP_PASSPHRASE wins over backupPassphrase.";
    return new Refused([
      refusal("backup-passphrase", [], { found: `the passphrase does not open ${name}`, why, remedy }),
    ]);
  }
  const [found, remedy] =
    error instanceof NewerFormat
      ? [`a newer gpuplane wrote ${name}`, "Use that version of gpuplane, or a later one."]
      : [`${name} is damaged, or is no backup: ${cause}`, "Copy it again, or choose another."];
  return new Refused([refusal("backup-unreadable", [], { found, why, remedy })]);
}

/** Reads all of it, and checks every file. */
export async function openBackup(source: Source): Promise<Backup> {
  const contents = await readContents(source).catch((error: unknown) => {
    throw explain(source.name, error);
  });
  async function* readSnapshot(): AsyncGenerator<Buffer> {
    for await (const { path, data } of piecesOf(inTheClear(source))) if (path === SNAPSHOT) yield data;
  }
  return { ...contents, readSnapshot };
}
