import { createReadStream } from "node:fs";
import type { IncomingMessage } from "node:http";
import { type Answer, blockedBy, describeStatus } from "../../http/answers";
import { basicAuthorization } from "../../http/authorization";
import { Connections, followRedirects, redirectOf, type Route } from "../../http/connections";
import { connectionAdvice, isCertificateFault } from "../../http/exchange";
import { hashOf, sizeOf } from "../disk";
import { errorForStatus } from "../retry";
import type { Meter } from "../transfers";

/** Nexus says nothing while it stores a large layer. */
const SILENCE_MS = 300_000;
const CONNECT_MS = 10_000;
const KEPT_BYTES = 4 * 2 ** 20;

export interface Upload {
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Buffer | { readonly file: string };
  readonly meter?: Meter;
}

/** `body` is only the start of a long answer, and `sha256` is of the whole. */
export interface Reply extends Answer {
  readonly sha256: string;
}

/** Streams in both directions, since a layer may not fit in memory. */
export class Uploader {
  private readonly connections: Connections;

  constructor(route: Route) {
    this.connections = new Connections(route);
  }

  /** Only reads follow redirects. */
  send(method: string, url: string, upload: Upload = {}): Promise<Reply> {
    const isRead = ["GET", "HEAD"].includes(method);
    return followRedirects(url, upload.headers ?? {}, async (target, headers) => {
      const reply = await this.exchange(method, target, { ...upload, headers }).catch((cause: unknown) => {
        throw explain(url, cause as NodeJS.ErrnoException);
      });
      return { response: reply, location: isRead ? redirectOf(reply.status, reply.headers.location) : undefined };
    });
  }

  close(): void {
    this.connections.close();
  }

  private async exchange(method: string, url: URL, { headers, body, meter }: Upload): Promise<Reply> {
    const length = body && ("file" in body ? await sizeOf(body.file) : body.length);
    const sent = this.connections.request(url, {
      method,
      timeout: CONNECT_MS,
      headers: { ...headers, ...(length !== undefined && { "content-length": length }) },
    });
    // This limit replaces the first once there is a connection.
    sent.setTimeout(SILENCE_MS, () => sent.destroy(Object.assign(new Error("it timed out"), { code: "ETIMEDOUT" })));
    const source = body && "file" in body ? createReadStream(body.file) : undefined;
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        sent.on("response", resolve).on("error", reject);
        if (!source) return void sent.end(body);
        source.on("error", reject).on("data", () => meter?.(source.bytesRead, length));
        source.pipe(sent);
      });
      return await readReply(url, response, source ? undefined : meter);
    } finally {
      source?.destroy();
      // A refusal can come while the body is still being sent.
      if (!sent.writableFinished) sent.destroy();
    }
  }
}

async function readReply(url: URL, response: IncomingMessage, meter: Meter | undefined): Promise<Reply> {
  const { statusCode: status = 0, statusMessage: statusText = "", headers } = response;
  const kept: Buffer[] = [];
  let bytes = 0;
  const chunks = async function* (): AsyncIterable<Buffer> {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if (bytes < KEPT_BYTES) kept.push(chunk);
      bytes += chunk.length;
      meter?.(bytes, Number(headers["content-length"]) || undefined);
      yield chunk;
    }
  };
  const sha256 = await hashOf(chunks());
  return { url: url.origin + url.pathname, status, statusText, headers, body: Buffer.concat(kept), sha256 };
}

function explain(url: string, cause: NodeJS.ErrnoException): Error {
  const code = cause.code ?? "";
  const advice = isCertificateFault(code) ? "Put the mirror's CA in mirror.caCertificate." : connectionAdvice(code);
  return new Error(`${new URL(url).origin} gave no answer: ${cause.message || code}. ${advice}`, { cause });
}

const USERNAME_VARIABLE = "GPUPLANE_PUSH_USERNAME";
const PASSWORD_VARIABLE = "GPUPLANE_PUSH_PASSWORD";

/** The header for the account that the environment names, if it names one. */
export function pushAuthorization(env: NodeJS.ProcessEnv): string | undefined {
  const [username, password] = [env[USERNAME_VARIABLE], env[PASSWORD_VARIABLE]];
  if (!username && !password) return undefined;
  if (!username || !password) throw new Error(`Set both ${USERNAME_VARIABLE} and ${PASSWORD_VARIABLE}.`);
  return basicAuthorization(username, password);
}

function adviceFor(answer: Answer, setting: string): string {
  if (answer.status === 401) return `Set ${USERNAME_VARIABLE} and ${PASSWORD_VARIABLE} to an account that may upload.`;
  if (answer.status === 403) return `Let the account in ${USERNAME_VARIABLE} read, add and edit in that repository.`;
  if (answer.status === 413) return "Raise the limit on a request's size in the web server in front of the mirror.";
  if (answer.status >= 300 && answer.status < 400) return `Write the URL that it leads to in mirror.url or ${setting}.`;
  if (answer.status >= 500) return "Look at the mirror's log, and at its free space.";
  return `Check that ${setting} names a hosted repository, not a proxy or a group, and that it allows redeploying.`;
}

/** `setting` is the stack file's key for the repository. */
export function requireSuccess(answer: Answer, setting: string): void {
  if (answer.status >= 200 && answer.status < 300) return;
  throw errorForStatus(
    answer.status,
    `${describeStatus(answer)}. ${blockedBy(answer) ?? adviceFor(answer, setting)}`,
    answer.headers["retry-after"],
  );
}
