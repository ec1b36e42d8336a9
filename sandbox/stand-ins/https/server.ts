import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Content } from "../nexus/catalog";
import { type Fault, type FaultOf, Faults, type TakeFault } from "../nexus/faults";
import type { Reply, Request } from "./messages";

const CHUNK_BYTES = 1 << 20;
const DEFAULT_DELAY_SECONDS = 5;
const PACED_CHUNKS_PER_SECOND = 10;

export interface LoggedRequest {
  readonly time: string;
  readonly client: string;
  readonly method: string;
  /** The name that the client asked for. */
  readonly host: string;
  /** Without the query. */
  readonly path: string;
  /** 0 when the connection was dropped without an answer. */
  status: number;
  /** What the server wrote in answer, headers included. 0 until the answer has ended. */
  bytes: number;
  readonly faults: Fault["kind"][];
}

export interface ServerOptions {
  readonly certificate: string;
  readonly key: string;
  /** Loopback and a free port by default. */
  readonly address?: string;
  readonly port?: number;
}

export interface Server {
  readonly port: number;
  readonly requests: LoggedRequest[];
  /** Replaces the faults in force; an empty list heals the server. */
  readonly setFaults: (faults: readonly Fault[]) => void;
  readonly close: () => Promise<void>;
}

export type Responder = (request: Request, take: TakeFault) => Reply | Promise<Reply>;

export function sizeOf(content: Content): number {
  return "text" in content ? Buffer.byteLength(content.text) : statSync(content.file).size;
}

async function* paced(source: AsyncIterable<Buffer>, bytesPerSecond: number): AsyncGenerator<Buffer> {
  const step = Math.ceil(bytesPerSecond / PACED_CHUNKS_PER_SECOND);
  for await (const chunk of source) {
    for (let start = 0; start < chunk.length; start += step) {
      const piece = chunk.subarray(start, start + step);
      await sleep((piece.length / bytesPerSecond) * 1000);
      yield piece;
    }
  }
}

function delayOf({ delaySeconds, bytesPerSecond }: FaultOf<"slow">): number {
  return (delaySeconds ?? (bytesPerSecond === undefined ? DEFAULT_DELAY_SECONDS : 0)) * 1000;
}

async function send(answer: Reply, response: ServerResponse, take: TakeFault): Promise<void> {
  const { status, headers, body, start = 0 } = answer;
  const slow = take("slow");
  if (slow) await sleep(delayOf(slow), undefined, { ref: false });
  if ("stream" in body) return pipeline(body.stream, response.writeHead(status, headers));
  const size = sizeOf(body) - start;
  response.writeHead(status, { ...headers, "content-length": size });
  if (response.req.method === "HEAD" || size === 0) {
    response.end();
    return;
  }

  // The whole length is announced, and the connection closes halfway.
  const truncated = status === 200 && take("truncate") !== undefined;
  const length = truncated ? Math.floor(size / 2) : size;
  const source =
    "text" in body
      ? Readable.from([Buffer.from(body.text).subarray(start, start + length)])
      : createReadStream(body.file, { start, end: start + Math.max(length - 1, 0), highWaterMark: CHUNK_BYTES });
  await pipeline(slow?.bytesPerSecond ? paced(source, slow.bytesPerSecond) : source, response, { end: !truncated });
  if (truncated) response.socket?.end();
}

/** An HTTPS server that logs its requests and can be given faults. */
export async function startServer(options: ServerOptions, respond: Responder): Promise<Server> {
  const faults = new Faults();
  const requests: LoggedRequest[] = [];

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", url = "/", headers, socket } = request;
    const path = decodeURIComponent(url.replace(/\?.*/s, ""));
    const client = socket.remoteAddress ?? "";
    const { host = "" } = headers;
    const time = new Date().toISOString();
    const entry: LoggedRequest = { time, client, method, host, path, status: 0, bytes: 0, faults: [] };
    requests.push(entry);
    const writtenBefore = socket.bytesWritten;
    response.once("close", () => (entry.bytes = socket.bytesWritten - writtenBefore));
    const take = faults.forPath(path, ({ kind }) => entry.faults.push(kind));
    if (take("down")) {
      socket.destroy();
      return;
    }
    const query = new URLSearchParams(url.replace(/^[^?]*/, ""));
    const reply = await respond({ method, path, query, origin: `https://${host}`, headers, body: request }, take);
    entry.status = reply.status;
    await send(reply, response, take);
  }

  const server = createServer({ cert: options.certificate, key: options.key }, (request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  await once(server.listen(options.port ?? 0, options.address ?? "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    requests,
    setFaults: faults.set.bind(faults),
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
