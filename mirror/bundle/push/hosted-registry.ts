import { type Answer, header } from "../../http/answers";
import type { HttpClient, Request } from "../../http/client";
import { withRetries } from "../../http/retry";
import { RegistryClient } from "../../images/registry-client";
import { sizeOf } from "../disk";
import type { BundledImage, ImageLayout } from "../images/layout";
import type { Meter } from "../transfers";
import { type Account, requireSuccess } from "./account";

/** The first API root that exists. Only a 404 rules one out, and the last is not asked. */
export async function chooseRoot(http: HttpClient, roots: readonly string[]): Promise<string> {
  for (const root of roots.slice(0, -1)) {
    if ((await http.send(root.replace(/\/v2(\/.*)?$/, "/v2/"))).status !== 404) return root;
  }
  return roots.at(-1) ?? "";
}

/** One image's place in a registry that takes uploads. */
export class HostedImage {
  private readonly client: RegistryClient;
  private readonly setting: string;

  constructor(
    { http, authorization }: Account,
    root: string,
    readonly image: BundledImage,
  ) {
    this.client = new RegistryClient(http, root, authorization, "pull,push");
    this.setting = `the mirror's setting for ${image.registry}`;
  }

  /** What the image's tag, or its digest if it has no tag, gives there now. */
  async currentDigest(): Promise<string | undefined> {
    const answer = await this.send(`manifests/${this.image.tag ?? this.image.digest}`, {});
    if (answer.status === 404) return undefined;
    requireSuccess(answer, this.setting);
    return `sha256:${answer.sha256}`;
  }

  /** The tag is written last, so it never names an image with a part missing. */
  async push(layout: ImageLayout, meter: Meter): Promise<void> {
    let done = 0;
    const pushTree = async (digest: string, reference: string): Promise<void> => {
      const { bytes, mediaType, blobs, manifests = [] } = await layout.manifest(digest);
      for (const child of manifests) await pushTree(child.digest, child.digest);
      for (const blob of blobs) {
        if ((await this.send(`blobs/${blob}`, { method: "HEAD" })).status !== 200)
          await withRetries(() => this.pushBlob(blob, layout.pathOf(blob), (sent) => meter(done + sent)));
        done += await sizeOf(layout.pathOf(blob));
      }
      const headers = { "content-type": mediaType };
      await withRetries(() => this.require(`manifests/${reference}`, { method: "PUT", headers, body: bytes }));
    };
    const { digest, tag } = this.image;
    await pushTree(digest, tag ?? digest);
    const served = await this.currentDigest();
    if (served !== digest)
      throw new Error(`${this.client.root} took ${digest}, and now serves ${served ?? "nothing"} for it.`);
  }

  private async pushBlob(digest: string, file: string, meter: Meter): Promise<void> {
    const body = Buffer.alloc(0);
    const started = this.uploadPath(await this.require("blobs/uploads/", { method: "POST", body }));
    const headers = { "content-type": "application/octet-stream" };
    const filled = this.uploadPath(await this.require(started, { method: "PATCH", headers, body: { file }, meter }));
    await this.require(`${filled}${filled.includes("?") ? "&" : "?"}digest=${digest}`, { method: "PUT", body });
  }

  /** Behind a prefix or a web server, a registry names its own idea of the URL. Only the end of that is taken. */
  private uploadPath(answer: Answer): string {
    const path = /\/(blobs\/uploads\/.+)$/.exec(header(answer, "location") ?? "")?.[1];
    if (!path) throw new Error(`${answer.url} began no upload. Check that ${this.setting} names a hosted registry.`);
    return path;
  }

  private async require(path: string, request: Request): Promise<Answer> {
    const answer = await this.send(path, request);
    requireSuccess(answer, this.setting);
    return answer;
  }

  private async send(path: string, request: Request): Promise<Answer> {
    const sent = await this.client.send(this.image.repository, path, request);
    // An upload's query is its state, which says nothing to a reader.
    const answer = { ...sent, url: sent.url.replace(/\?.*/, "") };
    if (sent.failedAt !== "realm") return answer;
    requireSuccess(answer, this.setting);
    throw new Error(`${answer.url} gave no token. Switch on Nexus's Docker Bearer Token Realm.`);
  }
}
