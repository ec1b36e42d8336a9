import { caught, MirrorError } from "../finding";
import { type Answer, blockedBy, describeStatus, loginRefused, requireContent } from "../http/answers";
import { bearerChallenge, bearerFrom, tokenUrl } from "../http/authorization";
import type { MirrorClient } from "../http/client";
import type { Request } from "../http/exchange";
import type { ImageReference } from "../inventory/types";
import { ANY_MANIFEST, type ImageStore, type Stored } from "./store";

const OR_LOG_IN = "Or set mirror.username and the secret mirrorPassword.";
const REALM_OFF = `In Nexus, activate the Docker Bearer Token Realm (Security, Realms), and tick "Allow anonymous Docker pulls" on the repository. ${OR_LOG_IN}`;
const ANONYMOUS_OFF = `In Nexus, with the Docker Bearer Token Realm active, tick "Allow anonymous Docker pulls" on the repository, and let the anonymous user read it. ${OR_LOG_IN}`;
const BASE_URL = "Fix Nexus's base URL, or the Host and X-Forwarded headers that its reverse proxy sends.";

/** One registry's API root, spoken to as containerd does: with the password if there is one, then with a token. */
export class Registry implements ImageStore {
  private bearer: string | undefined;

  constructor(
    private readonly client: MirrorClient,
    private readonly root: string,
    private readonly ifMissing: (image: ImageReference) => string,
    private readonly warms: boolean = false,
  ) {}

  manifest(image: ImageReference, digest = image.digest): Promise<Stored> {
    return this.get(image, `manifests/${digest ?? image.tag}`);
  }

  blob(image: ImageReference, digest: string): Promise<Stored> {
    return this.get(image, `blobs/${digest}`);
  }

  /** A proxy stores the whole layer before it answers. */
  async warm(image: ImageReference, digest: string): Promise<void> {
    if (this.warms) await this.get(image, `blobs/${digest}`, { headersOnly: true });
  }

  private async get(image: ImageReference, path: string, request: Request = {}): Promise<Answer> {
    const ask = (): Promise<Answer> =>
      this.client.get(`${this.root}/${image.name}/${path}`, {
        ...request,
        headers: { accept: ANY_MANIFEST, ...(this.bearer && { authorization: this.bearer }) },
      });
    let answer = await ask();
    // A token for another image may be answered with 403, and no challenge.
    if (answer.status === 403 && this.bearer !== undefined) {
      this.bearer = undefined;
      answer = await ask();
    }
    if (answer.status === 401) {
      this.bearer = await this.fetchToken(answer, image);
      answer = await ask();
    }
    if (answer.status === 401)
      throw this.refusal(answer, `With an anonymous token, ${describeStatus(answer)}.`, ANONYMOUS_OFF);
    requireContent(answer, "mirror-image", image.reference, this.ifMissing(image));
    return answer;
  }

  private get username(): string | undefined {
    return this.client.login(this.root).authorization && this.client.site.mirror.username;
  }

  private refusal(answer: Answer, found: string, remedy: string): MirrorError {
    return this.username ? loginRefused(answer, this.username) : new MirrorError("mirror-token", found, remedy);
  }

  private async fetchToken(challenge: Answer, image: ImageReference): Promise<string> {
    const url = this.tokenUrl(challenge, image);
    const realm = `${url.origin}${url.pathname}`;
    if (this.username && !this.client.login(realm).authorization) {
      const found = `The mirror names the token realm ${realm}, to which containerd would send the mirror's password.`;
      throw new MirrorError("mirror-token", found, BASE_URL);
    }
    const asked = await this.client.get(url.href).catch((error: unknown) => {
      throw new MirrorError(
        "mirror-token",
        `The token realm ${realm} is out of reach. ${caught(error).found}`,
        BASE_URL,
      );
    });
    const answer = { ...asked, url: realm };
    const granted = bearerFrom(answer.body);
    if (answer.status === 200 && granted) return granted;
    if (blockedBy(answer)) requireContent(answer, "mirror-token", "The token realm", ANONYMOUS_OFF);
    throw this.refusal(answer, `The token realm gave no anonymous token: ${describeStatus(answer)}.`, ANONYMOUS_OFF);
  }

  private tokenUrl(answer: Answer, image: ImageReference): URL {
    const header = answer.headers["www-authenticate"];
    const challenge = bearerChallenge(header);
    if (!challenge) {
      const found = `${describeStatus(answer)}, and offers no token realm (WWW-Authenticate: ${header || "none"}).`;
      throw this.refusal(answer, found, REALM_OFF);
    }
    const { realm, scope = `repository:${image.name}:pull` } = challenge;
    if (!/^https?:\/\//i.test(realm) || !URL.canParse(realm)) {
      throw new MirrorError("mirror-token", `The mirror names the malformed token URL ${realm}.`, BASE_URL);
    }
    return tokenUrl(challenge, this.root, scope);
  }
}
