import { z } from "zod";
import { parseJson } from "../../lib/merge";
import { sharesPassword } from "../address";
import { MirrorError } from "../finding";
import { type Answer, header } from "../http/answers";
import { type HttpClient, type Request, withAuthorization } from "../http/client";
import { ANY_MANIFEST } from "./manifest";

const Token = z.object({ token: z.string(), access_token: z.string() }).partial();

const BASE_URL = "Fix Nexus's base URL, or the Host and X-Forwarded headers that its reverse proxy sends.";

export interface RegistryAnswer extends Answer {
  /** Where logging in failed. For `realm` the answer is the token realm's. */
  readonly failedAt?: "challenge" | "realm" | "token";
}

export function challengeField(refusal: Answer, name: string): string | undefined {
  const [, fields = ""] = /\bBearer\s(.*)/i.exec(header(refusal, "www-authenticate") ?? "") ?? [];
  return new RegExp(`\\b${name}="([^"]*)"`, "i").exec(fields)?.[1];
}

/**
 * One registry's API root, spoken to as containerd does: with the password if there is one, then with a token. Image
 * tools cannot stand in for this: they take `/v2` to be at a server's root, which under Nexus's paths it is not.
 */
export class RegistryClient {
  private bearer: string | undefined;

  constructor(
    private readonly http: HttpClient,
    readonly root: string,
    private readonly login?: string,
    private readonly actions: "pull" | "pull,push" = "pull",
  ) {}

  /** What the last request was let in with. */
  get authorization(): string | undefined {
    return this.bearer ?? this.login;
  }

  async send(repository: string, path: string, request: Request = {}): Promise<RegistryAnswer> {
    const accepting = { ...request, headers: { accept: ANY_MANIFEST, ...request.headers } };
    const ask = (authorization: string | undefined): Promise<Answer> =>
      this.http.send(`${this.root}/${repository}/${path}`, withAuthorization(accepting, authorization));
    const { bearer } = this;
    let answer = await ask(this.authorization);
    // A token for another image may be answered with 403, and no challenge.
    if (answer.status === 403 && bearer) answer = await ask(this.login);
    if (answer.status !== 401) return answer;

    const realm = challengeField(answer, "realm");
    if (!realm) return { ...answer, failedAt: "challenge" };
    const granted = await this.askRealm(realm, answer, repository);
    const { token, access_token } = Token.safeParse(parseJson(granted.body)).data ?? {};
    if (granted.status !== 200 || !(token || access_token)) return { ...granted, failedAt: "realm" };
    this.bearer = `Bearer ${token || access_token}`;
    answer = await ask(this.bearer);
    return answer.status === 401 ? { ...answer, failedAt: "token" } : answer;
  }

  private async askRealm(realm: string, refusal: Answer, repository: string): Promise<Answer> {
    if (!/^https?:\/\//i.test(realm) || !URL.canParse(realm))
      throw new MirrorError("mirror-token", `The registry names the malformed token URL ${realm}.`, BASE_URL);
    if (this.login && !sharesPassword(this.root, realm)) {
      const found = `The registry names the token realm ${realm}, so the password was not sent. containerd would send it there.`;
      throw new MirrorError("mirror-token", found, BASE_URL);
    }
    const url = new URL(realm);
    const service = challengeField(refusal, "service");
    if (service) url.searchParams.set("service", service);
    // A challenge names only what its own request needs.
    const named = this.actions === "pull" ? challengeField(refusal, "scope") : undefined;
    url.searchParams.set(
      "scope",
      named ?? `repository:${(this.root + "/" + repository).replace(/^.*?\/v2\//, "")}:${this.actions}`,
    );
    const answer = await this.http.send(url.href, withAuthorization({}, this.login)).catch((error: unknown) => {
      if (!(error instanceof MirrorError)) throw error;
      throw new MirrorError("mirror-token", `The token realm ${realm} is out of reach. ${error.found}`, BASE_URL);
    });
    return { ...answer, url: realm };
  }
}
