import { MirrorError } from "../finding";
import { type Answer, blockedBy, describeStatus, header, loginRefused, requireContent } from "../http/answers";
import type { Request } from "../http/client";
import type { MirrorClient } from "../http/mirror";
import type { ImageReference } from "../inventory/types";
import { type RegistryAnswer, RegistryClient } from "./registry-client";
import type { ImageStore, Stored } from "./store";

const OR_LOG_IN = "Or set mirror.username and the secret mirrorPassword.";
const REALM_OFF = `In Nexus, activate the Docker Bearer Token Realm (Security, Realms), and tick "Allow anonymous Docker pulls" on the repository. ${OR_LOG_IN}`;
const ANONYMOUS_OFF = `In Nexus, with the Docker Bearer Token Realm active, tick "Allow anonymous Docker pulls" on the repository, and let the anonymous user read it. ${OR_LOG_IN}`;

function anonymousRefusal(answer: RegistryAnswer): MirrorError {
  const status = describeStatus(answer);
  if (answer.failedAt === "challenge") {
    const found = `${status}, and offers no token realm (WWW-Authenticate: ${header(answer, "www-authenticate") || "none"}).`;
    return new MirrorError("mirror-token", found, REALM_OFF);
  }
  const step = answer.failedAt === "realm" ? "The token realm gave no anonymous token:" : "With an anonymous token,";
  return new MirrorError("mirror-token", `${step} ${status}.`, ANONYMOUS_OFF);
}

/** The images that hosts would pull from one of the mirror's registries. */
export class Registry implements ImageStore {
  private readonly client: RegistryClient;
  private readonly username: string | undefined;

  constructor(
    mirror: MirrorClient,
    root: string,
    private readonly ifMissing: (image: ImageReference) => string,
    private readonly warms: boolean = false,
  ) {
    this.client = new RegistryClient(mirror, root, mirror.login(root));
    this.username = mirror.login(root) && mirror.site.mirror.username;
  }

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
    const answer = await this.client.send(image.name, path, request);
    if (answer.failedAt && !blockedBy(answer))
      throw this.username ? loginRefused(answer, this.username) : anonymousRefusal(answer);
    const what = answer.failedAt === "realm" ? "The token realm" : image.reference;
    requireContent(answer, answer.failedAt ? "mirror-token" : "mirror-image", what, this.ifMissing(image));
    return answer;
  }
}
