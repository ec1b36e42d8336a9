const MAX_REDIRECTS = 8;

export type Headers = Readonly<Record<string, string>>;

export interface Hop<Response> {
  readonly response: Response;
  /** Where the answer leads, if it is a redirect to follow. */
  readonly location: string | undefined;
}

export function redirectOf(status: number, location: string | undefined): string | undefined {
  return (status >= 300 && status <= 399 && location) || undefined;
}

/** Credentials stay with the origin that they were meant for, and HTTPS is never left. */
export async function followRedirects<Response>(
  url: string,
  headers: Headers,
  send: (target: URL, headers: Headers) => Promise<Hop<Response>>,
): Promise<Response> {
  const first = new URL(url);
  let target = first;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const sent = { ...headers };
    if (target.origin !== first.origin) delete sent.authorization;
    const { response, location } = await send(target, sent);
    if (!location) return response;
    const next = new URL(location, target);
    if (target.protocol === "https:" && next.protocol !== "https:") {
      throw new Error(`${url} redirects to ${next.origin}, which is not HTTPS.`);
    }
    target = next;
  }
  throw new Error(`${url} redirects more than ${MAX_REDIRECTS} times.`);
}
