import http from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";

const contexts = new Map<string, SecureContext>();

/** As for curl and Go, an issuing CA needs no root. Kept, because parsing the public roots takes longer than the requests do. */
function trusting(ca: string): SecureContext {
  const context =
    contexts.get(ca) ?? createSecureContext({ ca: [...rootCertificates, ca], allowPartialTrustChain: true });
  contexts.set(ca, context);
  return context;
}

export interface Route {
  /** The address of a name that no DNS resolves. */
  readonly addressOf: (hostname: string) => string | undefined;
  readonly caCertificate: string | undefined;
  readonly maxSockets?: number;
}

/** Reaches the mirror as the hosts do: at its configured address, with its CA, and through no proxy. */
export class Connections {
  private readonly agents = new Map<string, http.Agent>();

  constructor(private readonly route: Route) {}

  request(url: URL, options: http.RequestOptions): http.ClientRequest {
    const agent = this.agents.get(url.protocol) ?? this.newAgent(url.protocol);
    this.agents.set(url.protocol, agent);
    const lookup = this.lookupFor(url.hostname);
    return (url.protocol === "https:" ? https : http).request(url, { ...options, agent, lookup });
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  private newAgent(protocol: string): http.Agent {
    const { caCertificate, maxSockets } = this.route;
    const pool = { keepAlive: true, maxSockets };
    if (protocol !== "https:") return new http.Agent(pool);
    const trust = caCertificate && { secureContext: trusting(caCertificate) };
    return new https.Agent({ ...pool, ...trust, rejectUnauthorized: true });
  }

  private lookupFor(hostname: string): LookupFunction | undefined {
    const address = this.route.addressOf(hostname);
    if (address === undefined) return undefined;
    return (_name, { all }, done) => process.nextTick(done, null, all ? [{ address, family: 4 }] : address, 4);
  }
}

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
