import { z } from "zod";
import { contentType, describeStatus, mentionsLicence, parseJson, reasonOf, requireContent } from "../answers";
import type { Answer, MirrorClient } from "../client";
import { caught, MirrorError } from "../finding";
import type { NeededImage } from "./needed-images";

const ACCEPT = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

const ALLOW_ANONYMOUS =
  'In Nexus, activate the Docker Bearer Token Realm, tick "Allow anonymous Docker pulls" on the repository, and let the anonymous user read it.';

const Platform = z.object({ os: z.string(), architecture: z.string() });
const Manifest = z.union([
  z.object({ manifests: z.array(z.object({ platform: Platform.optional() })) }),
  z.object({ config: z.object({ digest: z.string().regex(/^\w+:\w+$/) }) }),
]);
const Token = z.object({ token: z.string(), access_token: z.string() }).partial();

/** One registry's API root, spoken to as containerd does: without credentials. */
export class AnonymousRegistry {
  private token: string | undefined;

  constructor(
    private readonly client: MirrorClient,
    private readonly root: string,
  ) {}

  /** Such as `linux/amd64`. Absent when the image does not say. */
  async platformsOf(image: NeededImage, ifMissing: string): Promise<string[] | undefined> {
    const answer = await this.get(image, `manifests/${image.tag}`, ifMissing);
    const manifest = Manifest.safeParse(parseJson(answer)).data;
    if (!manifest) {
      const found = `${image.reference}: ${answer.url} is no manifest (${contentType(answer)}: ${reasonOf(answer)}).`;
      throw new MirrorError("mirror-image", found, "Check that the repository is of the Docker format.");
    }
    const platforms =
      "manifests" in manifest
        ? manifest.manifests.map((entry) => entry.platform)
        : [Platform.safeParse(parseJson(await this.get(image, `blobs/${manifest.config.digest}`, ifMissing))).data];
    if (!platforms.every((platform) => platform !== undefined)) return undefined;
    return platforms.map(({ os, architecture }) => `${os}/${architecture}`);
  }

  private async get(image: NeededImage, path: string, ifMissing: string): Promise<Answer> {
    const ask = (): Promise<Answer> =>
      this.client.get(`${this.root}/${image.name}/${path}`, {
        headers: { accept: ACCEPT, ...(this.token && { authorization: `Bearer ${this.token}` }) },
      });
    let answer = await ask();
    // A token for another image may be answered with 403, and no challenge.
    if (answer.status === 403 && this.token !== undefined) {
      this.token = undefined;
      answer = await ask();
    }
    if (answer.status === 401) {
      this.token = await this.fetchToken(answer, image);
      answer = await ask();
    }
    if (answer.status === 401) {
      throw new MirrorError("mirror-token", `With an anonymous token, ${describeStatus(answer)}.`, ALLOW_ANONYMOUS);
    }
    requireContent(answer, "mirror-image", image.reference, ifMissing);
    return answer;
  }

  private async fetchToken(challenge: Answer, image: NeededImage): Promise<string> {
    const url = tokenUrl(challenge, image);
    const realm = `${url.origin}${url.pathname}`;
    const answer = await this.client.get(url.href).catch((error: unknown) => {
      throw new MirrorError(
        "mirror-token",
        `The token realm ${realm} is out of reach. ${caught(error).found}`,
        BASE_URL,
      );
    });
    const { token, access_token: accessToken } = Token.safeParse(parseJson(answer)).data ?? {};
    const granted = token || accessToken;
    if (answer.status === 200 && granted) return granted;
    if (mentionsLicence(answer)) requireContent(answer, "mirror-token", "The token realm", ALLOW_ANONYMOUS);
    const found = `The token realm gave no anonymous token: ${describeStatus({ ...answer, url: realm })}.`;
    throw new MirrorError("mirror-token", found, ALLOW_ANONYMOUS);
  }
}

const BASE_URL = "Mend Nexus's base URL, or the Host and X-Forwarded headers that its reverse proxy sends.";

function tokenUrl(challenge: Answer, image: NeededImage): URL {
  const header = challenge.headers["www-authenticate"] ?? "";
  const bearer = /\bBearer\s(.*)/i.exec(header)?.[1] ?? "";
  const parameter = (name: string): string | undefined => new RegExp(`\\b${name}="([^"]*)"`, "i").exec(bearer)?.[1];
  const realm = parameter("realm");
  if (realm === undefined) {
    const found = `${describeStatus(challenge)}, and offers no token realm (WWW-Authenticate: ${header || "none"}).`;
    throw new MirrorError("mirror-token", found, ALLOW_ANONYMOUS);
  }
  if (!/^https?:\/\//i.test(realm) || !URL.canParse(realm)) {
    throw new MirrorError("mirror-token", `The mirror names the malformed token URL ${realm}.`, BASE_URL);
  }
  const url = new URL(realm);
  const service = parameter("service");
  if (service) url.searchParams.set("service", service);
  url.searchParams.set("scope", parameter("scope") ?? `repository:${image.name}:pull`);
  return url;
}
