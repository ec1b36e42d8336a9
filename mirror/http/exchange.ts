import { mirrorHost } from "../../config/mirror";
import type { Site } from "../../config/site";
import { sha256 } from "../../lib/digest";
import { mirrorAddress } from "../address";
import { MirrorError } from "../finding";
import type { Answer } from "./answers";
import type { Connections } from "./connections";

const MAX_BYTES = 64 * 2 ** 20;
const MAX_STREAMED_BYTES = 2 ** 30;
const SAMPLE_BYTES = 4096;
/** With the TLS handshake. */
const CONNECT_MS = 10_000;
/** A proxy repository says nothing until it has stored the whole of a file that is new to it. */
const FIRST_BYTE_MS = 600_000;
const SILENCE_MS = 30_000;
const WHOLE_ANSWER_MS = 120_000;

const STILL_FETCHING = "STILL_FETCHING";

export interface Request {
  readonly headers?: Readonly<Record<string, string>>;
  /** Hangs up on a 200. */
  readonly headersOnly?: boolean;
  /** Called at each try. What it returns gets the bytes of a 200, of which the answer then keeps only the first. */
  readonly streamTo?: () => (chunk: Buffer) => void;
}

/** One GET, within limits of time and size. It follows no redirect. */
export function exchange(
  connections: Connections,
  url: URL,
  { headers, headersOnly, streamTo }: Request,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const sent = connections.request(url, { headers: { "user-agent": "gpuplane", ...headers } }).end();
    const abort = (reason: string, code?: string): void => {
      reject(Object.assign(new Error(reason), { code }));
      sent.destroy();
    };
    const limit = (ms: number, reason: string, code: string = "ETIMEDOUT"): NodeJS.Timeout => {
      const timer = setTimeout(() => abort(`${reason} ${ms / 1000} s`, code), ms);
      sent.once("close", () => clearTimeout(timer));
      return timer;
    };
    sent.on("error", reject).on("socket", (socket) => {
      if (!socket.connecting) return;
      const timer = limit(CONNECT_MS, "no connection within");
      socket.once(url.protocol === "https:" ? "secureConnect" : "connect", () => clearTimeout(timer));
    });
    sent.on("finish", () => {
      const waiting = limit(FIRST_BYTE_MS, "it took the request, but sent nothing for", STILL_FETCHING);
      const notice = setTimeout(
        () => console.error(`Waiting for ${url.origin}${url.pathname}, which a proxy may still be fetching.`),
        SILENCE_MS,
      );
      for (const event of ["response", "close"]) sent.once(event, () => [waiting, notice].forEach(clearTimeout));
    });
    sent.on("response", (response) => {
      if (!streamTo) limit(WHOLE_ANSWER_MS, "no whole answer within");
      sent.setTimeout(SILENCE_MS, () => abort(`silence for ${SILENCE_MS / 1000} s`, "ETIMEDOUT"));
      const chunks: Buffer[] = [];
      let size = 0;
      const { statusCode: status = 0, statusMessage: statusText = "" } = response;
      const sink = status === 200 ? streamTo?.() : undefined;
      const finish = (): void =>
        resolve({ url: url.href, status, statusText, headers: response.headers, body: Buffer.concat(chunks) });
      if (headersOnly && status === 200) {
        finish();
        response.destroy();
      }
      response.on("end", finish);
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

export function isCertificateFault(code: string): boolean {
  return /CERT|SIGNATURE|ISSUER|INVALID_CA|INVALID_PURPOSE/.test(code);
}

export function connectionAdvice(code: string): string {
  if (code === STILL_FETCHING)
    return "A proxy repository may still be fetching it from its publisher. Run the same command again.";
  return /ENOTFOUND|EAI_AGAIN/.test(code)
    ? "Set mirror.address, since no DNS resolves the name."
    : "Check mirror.url and mirror.address, and that this machine reaches the mirror without a proxy.";
}

/** Why `url` gave no answer. */
export function unreachable(site: Site, url: string, { code = "", message }: NodeJS.ErrnoException): MirrorError {
  const [mirror, address] = [mirrorHost(site.mirror), mirrorAddress(site)];
  const { host, hostname } = new URL(url);
  const at = address && hostname === mirror ? ` at ${address}` : "";
  if (isCertificateFault(code)) {
    return new MirrorError(
      "mirror-certificate",
      `The certificate of ${host}${at} was not accepted: ${message}.`,
      "Put its CA in mirror.caCertificate. The certificate must be current and name the host in mirror.url.",
    );
  }
  const reason = message.trim().replace(`${url} `, "it ").replace(/\.$/, "") || code;
  const remedy = mirror
    ? connectionAdvice(code)
    : "This machine must reach it without a proxy, or else the site needs a mirror.";
  return new MirrorError("mirror-unreachable", `${url}${at} could not be fetched: ${reason}.`, remedy);
}
