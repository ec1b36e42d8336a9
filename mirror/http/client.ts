import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { type Answer, header } from "./answers";
import { TransientError, transientStatus, withRetries } from "./retry";

const MAX_REDIRECTS = 8;
const MAX_BYTES = 64 * 2 ** 20;
const MAX_STREAMED_BYTES = 16 * 2 ** 30;
const SAMPLE_BYTES = 4096;
const SILENCE_MS = 30_000;
const WHOLE_ANSWER_MS = 120_000;

export type Response = Dispatcher.ResponseData;

export interface Request {
  readonly method?: "GET" | "HEAD" | "POST" | "PUT" | "PATCH";
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Buffer | { readonly file: string };
  /** Told of the bytes sent from a file, or else of those received. */
  readonly meter?: (bytes: number, total?: number) => void;
  /** Hangs up on a 200. */
  readonly headersOnly?: boolean;
  /** Called at each try. What it returns gets the bytes of a 200, of which the answer then keeps only the first. */
  readonly streamTo?: () => (chunk: Buffer) => void;
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

export function withAuthorization(request: Request, authorization: string | undefined): Request {
  return authorization ? { ...request, headers: { ...request.headers, authorization } } : request;
}

export function isCertificateFault(code: string): boolean {
  return /CERT|SIGNATURE|ISSUER|INVALID_CA|INVALID_PURPOSE/.test(code);
}

function isRead({ method = "GET" }: Request): boolean {
  return method === "GET" || method === "HEAD";
}

/** A layer may not fit in memory. */
async function* contentsOf(file: string, size: number, { meter }: Request): AsyncIterable<Buffer> {
  const source = createReadStream(file);
  for await (const chunk of source as AsyncIterable<Buffer>) {
    meter?.(source.bytesRead, size);
    yield chunk;
  }
}

async function read(url: string, response: Response, request: Request): Promise<Answer> {
  const { statusCode: status, statusText, headers, body } = response;
  const sink = status === 200 ? request.streamTo?.() : undefined;
  const [hash, kept] = [createHash("sha256"), new Array<Buffer>()];
  const deadline = Date.now() + (sink ? Infinity : WHOLE_ANSWER_MS);
  let size = 0;
  const chunks = async function* (): AsyncIterable<Buffer> {
    try {
      if (status === 200 && request.headersOnly) body.destroy();
      else yield* body as AsyncIterable<Buffer>;
    } catch {
      throw new TransientError(`the answer was cut off after ${size} bytes, with SHA-256 ${hash.digest("hex")}`);
    }
  };
  for await (const chunk of chunks()) {
    if (!sink || size < SAMPLE_BYTES) kept.push(chunk);
    hash.update(chunk);
    sink?.(chunk);
    size += chunk.length;
    if (isRead(request)) request.meter?.(size, Number(headers["content-length"]) || undefined);
    if (size > (sink ? MAX_STREAMED_BYTES : MAX_BYTES)) throw new Error("the answer is too large");
    if (Date.now() > deadline) throw new Error(`no whole answer within ${WHOLE_ANSWER_MS / 1000} s`);
  }
  return { url, status, statusText, headers, body: Buffer.concat(kept), sha256: hash.digest("hex") };
}

/** A subclass says which way requests take, and what to do when that way fails. */
export abstract class HttpClient {
  private dispatcher: Promise<Dispatcher> | undefined;

  protected abstract connect(undici: typeof import("undici")): Dispatcher;

  protected abstract explain(url: string, cause: NodeJS.ErrnoException): Error;

  /** One try, whose body the caller reads. */
  open(url: string, request: Request = {}): Promise<Response> {
    return this.explained(url, this.follow(url, request));
  }

  /** Any status is an answer. A read is tried again; a write is not, since only its caller knows where to begin anew. */
  send(url: string, request: Request = {}): Promise<Answer> {
    const once = async (): Promise<Answer> => read(url, await this.follow(url, request), request);
    if (!isRead(request)) return this.explained(url, once());
    return this.explained(
      url,
      withRetries(async (isLast) => {
        const answer = await once();
        const transient = transientStatus(answer.status, "", header(answer, "retry-after"));
        if (transient && !isLast) throw transient;
        return answer;
      }),
    );
  }

  async close(): Promise<void> {
    await (await this.dispatcher)?.destroy();
  }

  private explained<T>(url: string, result: Promise<T>): Promise<T> {
    return result.catch((cause: NodeJS.ErrnoException) => {
      throw Object.assign(this.explain(url, cause), { cause });
    });
  }

  /** Only reads follow redirects. Credentials stay with their origin, and HTTPS is never left, which undici would allow. */
  private async follow(url: string, request: Request): Promise<Response> {
    const headers = { ...request.headers };
    let target = new URL(url);
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const response = await this.exchange(target, { ...request, headers });
      const location = header(response, "location");
      if (!isRead(request) || !location || Math.floor(response.statusCode / 100) !== 3) return response;
      await response.body.dump();
      const next = new URL(location, target);
      if (target.protocol === "https:" && next.protocol !== "https:")
        throw new Error(`it redirects to ${next.origin}, which is not HTTPS`);
      if (next.origin !== target.origin) delete headers.authorization;
      target = next;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  }

  private async exchange({ origin, pathname, search }: URL, request: Request): Promise<Response> {
    // Loading it takes a tenth of a second, which a run that asks nothing need not spend.
    const dispatcher = await (this.dispatcher ??= import("undici").then((undici) => this.connect(undici)));
    const { method = "GET", body } = request;
    const headers: Record<string, string> = { "user-agent": "gpuplane", "accept-encoding": "identity" };
    let sent = body as Dispatcher.RequestOptions["body"];
    if (body && "file" in body) {
      const { size } = await stat(body.file);
      headers["content-length"] = String(size);
      sent = Readable.from(contentsOf(body.file, size, request));
    }
    const notice = setTimeout(() => {
      if (method === "GET") console.error(`Waiting for ${origin}${pathname}, which a proxy may still be fetching.`);
    }, SILENCE_MS);
    const response = await dispatcher
      .request({
        origin,
        path: pathname + search,
        method,
        headers: { ...headers, ...request.headers },
        body: sent,
        bodyTimeout: SILENCE_MS,
      })
      .finally(() => clearTimeout(notice));
    // A connection can drop before anything reads the body. Its reader still gets the error.
    response.body.on("error", () => undefined);
    return response;
  }
}
