import { Socket } from "node:net";

const HANDSHAKE = 22;
const RECORD_HEADER = 5;
const SESSION_ID_AT = RECORD_HEADER + 4 + 2 + 32;
const SERVER_NAME_EXTENSION = 0;

/** The SNI name of a TLS ClientHello record, or "" if it has none. Throws for anything else. */
export function serverName(record: Buffer): string {
  let at = SESSION_ID_AT;
  // The session id, the cipher suites and the compression methods, each behind its length.
  for (const lengthBytes of [1, 2, 1]) at += lengthBytes + record.readUIntBE(at, lengthBytes);
  for (at += 2; at < record.length; at += 4 + record.readUInt16BE(at + 2)) {
    if (record.readUInt16BE(at) !== SERVER_NAME_EXTENSION) continue;
    return record.toString("ascii", at + 9, at + 9 + record.readUInt16BE(at + 7)).toLowerCase();
  }
  return "";
}

/** Resolves with the first TLS record, or with nothing for plain text. What was read stays on the socket. */
export function peekRecord(socket: Socket): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    let received = Buffer.alloc(0);
    const collect = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      const length = received.length < RECORD_HEADER ? Infinity : RECORD_HEADER + received.readUInt16BE(3);
      const isTls = received[0] === HANDSHAKE;
      if (isTls && received.length < length) return;
      socket.off("data", collect).pause().unshift(received);
      resolve(isTls ? received.subarray(0, length) : undefined);
    };
    socket.on("data", collect);
  });
}
