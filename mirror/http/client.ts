import { setTimeout as sleep } from "node:timers/promises";
import type { Site } from "../../config/site";
import { addressOf, takesPassword } from "../address";
import type { Answer } from "./answers";
import { basicAuthorization } from "./authorization";
import { Connections, followRedirects, redirectOf } from "./connections";
import { exchange, type Request, unreachable } from "./exchange";

const ATTEMPTS = 3;
const MAX_SOCKETS = 4;
const TRANSIENT_STATUSES = [429, 502, 503, 504];
const TRANSIENT_CODES = ["ECONNRESET", "ECONNREFUSED", "EPIPE", "ETIMEDOUT", "EAI_AGAIN"];

/** Reads from the mirror, with the site's password where that may go. */
export class MirrorClient {
  private readonly connections: Connections;

  constructor(
    readonly site: Site,
    private readonly password = "",
  ) {
    this.connections = new Connections({
      addressOf: (hostname) => addressOf(site, hostname),
      caCertificate: site.mirror.caCertificate,
      maxSockets: MAX_SOCKETS,
    });
  }

  /** Any status is an answer. Throws a `MirrorError` when there is none. */
  async get(url: string, request: Request = {}): Promise<Answer> {
    for (let attempt = 1; ; attempt++) {
      const isLast = attempt === ATTEMPTS;
      try {
        const answer = await this.follow(url, request);
        if (isLast || !TRANSIENT_STATUSES.includes(answer.status)) return answer;
      } catch (error) {
        const failure = error as NodeJS.ErrnoException;
        if (isLast || !TRANSIENT_CODES.includes(failure.code ?? "")) throw unreachable(this.site, url, failure);
      }
      await sleep(attempt * 200);
    }
  }

  /** The header that logs in, for a URL that may have it. */
  login(url: string): { authorization?: string } {
    const { username = "" } = this.site.mirror;
    return takesPassword(this.site, url) ? { authorization: basicAuthorization(username, this.password) } : {};
  }

  close(): void {
    this.connections.close();
  }

  private follow(url: string, request: Request): Promise<Answer> {
    return followRedirects(url, { ...this.login(url), ...request.headers }, async (target, headers) => {
      const answer = await exchange(this.connections, target, { ...request, headers });
      return { response: { ...answer, url }, location: redirectOf(answer.status, answer.headers.location) };
    });
  }
}

export async function withClient<T>(
  site: Site,
  password: string | undefined,
  use: (client: MirrorClient) => Promise<T>,
): Promise<T> {
  const client = new MirrorClient(site, password);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}
