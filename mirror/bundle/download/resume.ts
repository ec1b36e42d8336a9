import { createWriteStream } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { header } from "../../http/answers";
import { type Response, withAuthorization } from "../../http/client";
import { TransientError, withRetries } from "../../http/retry";
import { ifMissing, sizeOf } from "../disk";
import type { Meter } from "../transfers";
import { faultOf, type Publishers } from "./publishers";

export interface Source {
  readonly url: string;
  readonly authorization?: string;
}

/** What `If-Range` takes, so that the rest of another file is never joined to this one's start. */
function validatorOf(response: Response): string {
  const etag = header(response, "etag");
  return (etag && !etag.startsWith("W/") ? etag : header(response, "last-modified")) ?? "";
}

export async function discardPartial(partial: string): Promise<void> {
  await rm(partial, { force: true });
  await rm(`${partial}.validator`, { force: true });
}

async function fetchRest(
  publishers: Publishers,
  { url, authorization }: Source,
  partial: string,
  meter: Meter,
): Promise<boolean> {
  const validator = await readFile(`${partial}.validator`, "utf8").catch(ifMissing);
  const have = validator ? await sizeOf(partial) : 0;
  const range = validator && have > 0 ? { range: `bytes=${have}-`, "if-range": validator } : undefined;
  const response = await publishers.open(url, withAuthorization({ headers: range }, authorization));
  const isRest = response.statusCode === 206;
  if (response.statusCode === 416 || (isRest && !header(response, "content-range")?.startsWith(`bytes ${have}-`))) {
    await response.body.dump();
    await discardPartial(partial);
    throw new TransientError(`${url} did not answer with the part that was asked for.`);
  }
  const fault = faultOf({ url, status: response.statusCode, headers: response.headers });
  if (fault) {
    await response.body.dump();
    throw fault;
  }
  if (!isRest) {
    await writeFile(partial, "");
    await writeFile(`${partial}.validator`, validatorOf(response));
  }

  let bytes = isRest ? have : 0;
  const length = header(response, "content-length");
  const total = length === undefined ? undefined : bytes + Number(length);
  const counted = async function* (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      meter((bytes += chunk.length), total);
      yield chunk;
    }
  };
  await pipeline(response.body, counted, createWriteStream(partial, { flags: "a" })).catch((cause: unknown) => {
    throw new Error(`${url} stopped after ${bytes} bytes: ${(cause as Error).message}.`, { cause });
  });
  return isRest;
}

/** Completes the file at `partial`, and says whether it kept bytes that an earlier request had left there. */
export function completePartial(
  publishers: Publishers,
  source: Source,
  partial: string,
  meter: Meter,
): Promise<boolean> {
  return withRetries(
    () => fetchRest(publishers, source, partial, meter),
    () => sizeOf(partial),
  );
}
