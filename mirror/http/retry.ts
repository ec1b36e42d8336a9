import { setTimeout as sleep } from "node:timers/promises";

const ATTEMPTS = 4;
const LONGEST_WAIT_MS = 60_000;
const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504];
/** Not the wait for an answer to begin, which is long already. */
const TRANSIENT_CODE =
  /^(ECONNRESET|ECONNREFUSED|EPIPE|ETIMEDOUT|EAI_AGAIN|UND_ERR_(SOCKET|(CONNECT|BODY)_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))$/;

/** A fault that another attempt may not meet. */
export class TransientError extends Error {
  /** The server's own advice. */
  waitMs?: number;
}

/** `retryAfter` is the header: seconds, or a date. A server that asks for a long wait is not asked again. */
export function transientStatus(status: number, message: string, retryAfter: string = ""): TransientError | undefined {
  const waitMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  if (!TRANSIENT_STATUSES.includes(status) || waitMs > LONGEST_WAIT_MS) return undefined;
  return Object.assign(new TransientError(message), waitMs > 0 && { waitMs });
}

function isTransient(error: unknown): boolean {
  if (error instanceof TransientError) return true;
  const { code = "", cause } = error as NodeJS.ErrnoException;
  return TRANSIENT_CODE.test(code) || (cause !== undefined && isTransient(cause));
}

/** An attempt that takes `progress` further than it has ever been does not count. */
export async function withRetries<T>(
  attempt: (isLast: boolean) => Promise<T>,
  progress?: () => Promise<number>,
): Promise<T> {
  let furthest = (await progress?.()) ?? 0;
  for (let count = 1; ; count++) {
    try {
      return await attempt(count === ATTEMPTS);
    } catch (error) {
      const reached = (await progress?.()) ?? 0;
      if (reached > furthest) [furthest, count] = [reached, 1];
      if (count === ATTEMPTS || !isTransient(error)) throw error;
      await sleep((error as TransientError).waitMs ?? 100 * 3 ** (count - 1));
    }
  }
}
