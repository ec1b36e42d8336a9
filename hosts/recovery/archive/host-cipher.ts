import { createDecipheriv, createPrivateKey, createPublicKey, type Decipher } from "node:crypto";
import { type KeyObject, pbkdf2Sync, privateDecrypt } from "node:crypto";
import { sha256 } from "../../../lib/digest";
import { NewerFormat } from "./contents";

/** What hosts/shell/recovery/backup-key.sh writes: two lines, then the start of `openssl enc`'s output with its salt. */
const HEAD = /^gpuplane-backup 1 ([0-9a-f]{64})\n([\w+/=]+)\nSalted__([^]{8})/;
const HEAD_LIMIT = 8192;

/** None of the keys at hand is the one that the backup names. */
export class KeyMissing extends Error {
  constructor(
    readonly wanted: string,
    readonly keysTried: number,
  ) {
    super();
  }
}

function keysWith(fingerprint: string, pem: string): KeyObject[] {
  try {
    const key = createPrivateKey(pem);
    return sha256(createPublicKey(key).export({ format: "der", type: "spki" })) === fingerprint ? [key] : [];
  } catch {
    return [];
  }
}

function decipherFor(
  [, fingerprint = "", wrapped = "", salt = ""]: RegExpExecArray,
  pems: readonly string[],
): Decipher {
  const [key] = pems.flatMap((pem) => keysWith(fingerprint, pem));
  if (!key) throw new KeyMissing(fingerprint, pems.length);
  const secret = privateDecrypt({ key, oaepHash: "sha256" }, Buffer.from(wrapped, "base64")).toString().trim();
  const derived = pbkdf2Sync(secret, Buffer.from(salt, "latin1"), 10_000, 48, "sha256");
  return createDecipheriv("aes-256-ctr", derived.subarray(0, 32), derived.subarray(32));
}

/** The cipher notices no damage; the checksums inside the archive do. */
export async function* decryptHostBackup(
  chunks: AsyncIterable<Buffer>,
  keys: readonly string[],
): AsyncGenerator<Buffer> {
  let start = "";
  let decipher: Decipher | undefined;
  for await (const chunk of chunks) {
    if (decipher) {
      yield decipher.update(chunk);
      continue;
    }
    start += chunk.toString("latin1");
    const head = HEAD.exec(start);
    if (head) {
      decipher = decipherFor(head, keys);
      yield decipher.update(start.slice(head[0].length), "latin1");
    } else if (start.length > HEAD_LIMIT) break;
  }
  if (decipher) return;
  throw Number(/^gpuplane-backup (\d+) /.exec(start)?.[1]) > 1 ? new NewerFormat() : new Error("its head is not whole");
}
