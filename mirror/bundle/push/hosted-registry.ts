import { bearerChallenge, bearerFrom, tokenUrl } from "../../http/authorization";
import { ANY_MANIFEST } from "../../images/store";
import { sizeOf } from "../disk";
import type { BundledImage, ImageLayout } from "../images/layout";
import { withRetries } from "../retry";
import type { Meter } from "../transfers";
import { type Reply, requireSuccess, type Upload, type Uploader } from "./uploader";

export interface RegistryAccess {
  readonly uploader: Uploader;
  readonly authorization: string | undefined;
}

/** The first API root that exists. Only a 404 rules one out, and the last is not asked. */
export async function chooseRoot(uploader: Uploader, roots: readonly string[]): Promise<string> {
  for (const root of roots.slice(0, -1)) {
    const base = root.replace(/\/v2(\/.*)?$/, "/v2/");
    if ((await withRetries(() => uploader.send("GET", base))).status !== 404) return root;
  }
  return roots.at(-1) ?? "";
}

/**
 * One image's place in a registry, spoken to in the OCI distribution protocol. Image tools cannot stand in for this:
 * they take `/v2` to be at a server's root, which under Nexus's `/repository/NAME` or a context path it is not.
 */
export class HostedImage {
  private readonly url: string;
  private readonly setting: string;
  private authorization: string | undefined;

  constructor(
    private readonly access: RegistryAccess,
    private readonly root: string,
    readonly image: BundledImage,
  ) {
    this.url = `${root}/${image.repository}`;
    this.setting = `the mirror's setting for ${image.registry}`;
  }

  /** What the image's tag, or its digest if it has no tag, gives there now. */
  currentDigest(): Promise<string | undefined> {
    return withRetries(async () => {
      const url = `${this.url}/manifests/${this.image.tag ?? this.image.digest}`;
      const reply = await this.send("GET", url, { headers: { accept: ANY_MANIFEST } });
      if (reply.status === 404) return undefined;
      requireSuccess(reply, this.setting);
      return `sha256:${reply.sha256}`;
    });
  }

  /** The tag is written last, so it never names an image with a part missing. */
  async push(layout: ImageLayout, meter: Meter): Promise<void> {
    let done = 0;
    const pushTree = async (digest: string, reference: string): Promise<void> => {
      const { bytes, mediaType, blobs, children } = await layout.manifest(digest);
      for (const child of children) await pushTree(child.digest, child.digest);
      for (const blob of blobs) {
        await withRetries(() => this.pushBlob(blob, layout.pathOf(blob), (sent) => meter(done + sent)));
        done += await sizeOf(layout.pathOf(blob));
      }
      const upload = { headers: { "content-type": mediaType }, body: bytes };
      await withRetries(() => this.require("PUT", `${this.url}/manifests/${reference}`, upload));
    };
    const { digest, tag } = this.image;
    await pushTree(digest, tag ?? digest);
    const served = await this.currentDigest();
    if (served !== digest) throw new Error(`${this.url} took ${digest}, and now serves ${served ?? "nothing"} for it.`);
  }

  private async pushBlob(digest: string, file: string, meter: Meter): Promise<void> {
    if ((await this.send("HEAD", `${this.url}/blobs/${digest}`)).status === 200) return;
    const started = await this.require("POST", `${this.url}/blobs/uploads/`, { body: Buffer.alloc(0) });
    const headers = { "content-type": "application/octet-stream" };
    const filled = await this.require("PATCH", this.uploadUrl(started).href, { headers, body: { file }, meter });
    const closing = this.uploadUrl(filled);
    await this.require("PUT", `${closing.href}${closing.search ? "&" : "?"}digest=${digest}`, {
      body: Buffer.alloc(0),
    });
  }

  /** Behind a prefix or a web server, a registry names its own idea of the URL. Only the end of that is taken. */
  private uploadUrl(reply: Reply): URL {
    const ending = /\/blobs\/uploads\/.+$/.exec(reply.headers.location ?? "")?.[0];
    if (!ending) throw new Error(`${reply.url} began no upload. Check that ${this.setting} names a hosted registry.`);
    return new URL(this.url + ending);
  }

  private async require(method: string, url: string, upload: Upload): Promise<Reply> {
    const reply = await this.send(method, url, upload);
    requireSuccess(reply, this.setting);
    return reply;
  }

  private async send(method: string, url: string, upload: Upload = {}): Promise<Reply> {
    const attempt = (): Promise<Reply> => {
      const headers = { ...upload.headers, ...(this.authorization && { authorization: this.authorization }) };
      return this.access.uploader.send(method, url, { ...upload, headers });
    };
    const reply = await attempt();
    if (reply.status !== 401) return reply;
    this.authorization = await this.answer(reply.headers["www-authenticate"]);
    return this.authorization ? attempt() : reply;
  }

  private async answer(header: string | undefined): Promise<string | undefined> {
    const { uploader, authorization } = this.access;
    const challenge = bearerChallenge(header);
    if (!challenge) return authorization;

    const url = tokenUrl(challenge, this.root, `repository:${this.url.replace(/^.*?\/v2\//, "")}:pull,push`);
    const registry = new URL(this.root);
    if (url.hostname !== registry.hostname || (registry.protocol === "https:" && url.protocol !== "https:")) {
      throw new Error(
        `${this.root} asks for the password at ${url.origin}, so it was not sent. Correct the server's base URL, or the X-Forwarded headers that it gets.`,
      );
    }
    const reply = await uploader.send("GET", url.href, { headers: authorization ? { authorization } : {} });
    requireSuccess(reply, this.setting);
    const bearer = bearerFrom(reply.body);
    if (!bearer) throw new Error(`${reply.url} gave no token. Switch on Nexus's Docker Bearer Token Realm.`);
    return bearer;
  }
}
