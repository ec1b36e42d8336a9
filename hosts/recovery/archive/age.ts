// Version 1 of the age format (age-encryption.org/v1) with a passphrase, so that `age --decrypt` opens a backup too.
// Not the age-encryption package: it is an ES module alone, which CommonJS cannot require before Node 20.19 nor under
// jest, and its ciphers are plain JavaScript, many times slower on a snapshot than Node's own.
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes, scryptSync } from "node:crypto";
import { ByteReader } from "./byte-reader";

export const AGE_MAGIC = "age-encryption.org/v1\n";
const HEADER =
  /^(age-encryption\.org\/v1\n-> scrypt ([A-Za-z0-9+/]{22}) ([1-9]\d?)\n([A-Za-z0-9+/]{43})\n---) ([A-Za-z0-9+/]{43})\n/;
const CHUNK = 64 * 1024;
const TAG = 16;
const WORK_FACTOR = 18;
/** 1 GiB of memory. A damaged header could ask for far more. */
const MAX_WORK_FACTOR = 20;

export class WrongPassphrase extends Error {}

function base64(bytes: Buffer): string {
  return bytes.toString("base64").replace(/=+$/, "");
}

function stretch(passphrase: string, salt: Buffer, workFactor: number): Buffer {
  const labelled = Buffer.concat([Buffer.from("age-encryption.org/v1/scrypt"), salt]);
  return scryptSync(passphrase, labelled, 32, { N: 2 ** workFactor, r: 8, p: 1, maxmem: 2 ** 31 - 1 });
}

function derive(fileKey: Buffer, salt: Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", fileKey, salt, purpose, 32));
}

function headerMac(fileKey: Buffer, header: string): string {
  const key = derive(fileKey, Buffer.alloc(0), "header");
  return base64(createHmac("sha256", key).update(header).digest());
}

/** The last chunk is marked, so a file that was cut at a chunk's end does not pass for whole. */
function nonce(index: number, last: boolean): Buffer {
  const bytes = Buffer.alloc(12);
  bytes.writeUIntBE(index, 5, 6);
  bytes[11] = Number(last);
  return bytes;
}

function seal(key: Buffer, iv: Buffer, plain: Buffer): Buffer {
  const cipher = createCipheriv("chacha20-poly1305", key, iv, { authTagLength: TAG });
  return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

function unseal(key: Buffer, iv: Buffer, sealed: Buffer): Buffer | undefined {
  try {
    const decipher = createDecipheriv("chacha20-poly1305", key, iv, { authTagLength: TAG });
    decipher.setAuthTag(sealed.subarray(-TAG));
    return Buffer.concat([decipher.update(sealed.subarray(0, -TAG)), decipher.final()]);
  } catch {
    return undefined;
  }
}

export async function* encrypt(
  plain: AsyncIterable<Buffer>,
  passphrase: string,
  workFactor: number = WORK_FACTOR,
): AsyncGenerator<Buffer> {
  const [fileKey, salt, payloadSalt] = [randomBytes(16), randomBytes(16), randomBytes(16)];
  const wrapped = seal(stretch(passphrase, salt, workFactor), nonce(0, false), fileKey);
  const header = `${AGE_MAGIC}-> scrypt ${base64(salt)} ${workFactor}\n${base64(wrapped)}\n---`;
  yield Buffer.concat([Buffer.from(`${header} ${headerMac(fileKey, header)}\n`), payloadSalt]);
  const key = derive(fileKey, payloadSalt, "payload");
  let index = 0;
  for await (const { piece, last } of new ByteReader(plain).pieces(CHUNK)) yield seal(key, nonce(index++, last), piece);
}

async function readFileKey(reader: ByteReader, passphrase: string): Promise<Buffer> {
  const [whole, header, salt, work, wrapped, mac] = HEADER.exec((await reader.peek(256)).toString("latin1")) ?? [];
  if (!whole || !header || !salt || !wrapped || Number(work) > MAX_WORK_FACTOR) {
    throw new Error("its header is not that of an age file with a passphrase");
  }
  const key = stretch(passphrase, Buffer.from(salt, "base64"), Number(work));
  const fileKey = unseal(key, nonce(0, false), Buffer.from(wrapped, "base64"));
  if (!fileKey) throw new WrongPassphrase();
  if (mac !== headerMac(fileKey, header)) throw new Error("its header was altered");
  await reader.read(whole.length);
  return fileKey;
}

/** Yields nothing that has not been authenticated. */
export async function* decrypt(reader: ByteReader, passphrase: string): AsyncGenerator<Buffer> {
  const key = derive(await readFileKey(reader, passphrase), await reader.read(16), "payload");
  let index = 0;
  for await (const { piece, last } of reader.pieces(CHUNK + TAG)) {
    const plain = unseal(key, nonce(index, last), piece);
    if (!plain) throw new Error(`it was cut short or altered, about ${index * CHUNK} bytes in`);
    index++;
    yield plain;
  }
}
