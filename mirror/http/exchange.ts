import { sha256 } from "../sha256";
import type { Answer } from "./answers";
import type { Connections } from "./connections";

const MAX_BYTES = 64 * 2 ** 20;
const MAX_STREAMED_BYTES = 2 ** 30;
const SAMPLE_BYTES = 4096;
const CONNECT_MS = 5_000;
/** A proxy repository says nothing until it has fetched a file that is new to it. */
const SILENCE_MS = 30_000;
const WHOLE_ANSWER_MS = 120_000;

export interface Request {
  readonly headers?: Readonly<Record<string, string>>;
  /** Called at each try. What it returns gets the bytes of a 200, of which the answer then keeps only the first. */
  readonly streamTo?: () => (chunk: Buffer) => void;
}

/** One GET, within limits of time and size. It follows no redirect. */
export function exchange(connections: Connections, url: URL, { headers, streamTo }: Request): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const sent = connections.request(url, { headers }).end();
    const abort = (reason: string, code?: string): void => {
      reject(Object.assign(new Error(reason), { code }));
      sent.destroy();
    };
    const limit = (ms: number, reason: string): NodeJS.Timeout => {
      const timer = setTimeout(() => abort(`${reason} ${ms / 1000} s`, "ETIMEDOUT"), ms);
      sent.once("close", () => clearTimeout(timer));
      return timer;
    };
    sent.on("error", reject).setTimeout(SILENCE_MS, () => abort(`silence for ${SILENCE_MS / 1000} s`, "ETIMEDOUT"));
    sent.on("socket", (socket) => {
      if (!streamTo) limit(WHOLE_ANSWER_MS, "no whole answer within");
      if (!socket.connecting) return;
      const timer = limit(CONNECT_MS, "no connection within");
      socket.once("connect", () => clearTimeout(timer));
    });
    sent.on("response", (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const { statusCode: status = 0, statusMessage: statusText = "" } = response;
      const sink = status === 200 ? streamTo?.() : undefined;
      response.on("end", () =>
        resolve({ url: url.href, status, statusText, headers: response.headers, body: Buffer.concat(chunks) }),
      );
      response.on("error", () => {
        const digest = sink ? "" : `, with SHA-256 ${sha256(Buffer.concat(chunks))}`;
        abort(`the answer was cut off after ${size} bytes${digest}`, "ECONNRESET");
      });
      response.on("data", (chunk: Buffer) => {
        if (!sink || size < SAMPLE_BYTES) chunks.push(chunk);
        sink?.(chunk);
        size += chunk.length;
        if (size > (sink ? MAX_STREAMED_BYTES : MAX_BYTES)) abort("the answer is too large");
      });
    });
  });
}
