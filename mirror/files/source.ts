import type { Site } from "../../config/site";
import { sha256 } from "../../lib/digest";
import { caught, MirrorError } from "../finding";
import { type Answer, blockedBy, contentType, loginRefused, reasonOf, requireContent } from "../http/answers";
import type { Request } from "../http/client";
import type { MirrorClient } from "../http/mirror";
import { TransientError, withRetries } from "../http/retry";
import { isOciChart, pullChart } from "../images/oci-chart";
import { parseChecksums, publishedDigest } from "../inventory/files";
import type { FileArtifact } from "../inventory/types";
import { bundleUrl, CHECKSUMS } from "../layout";
import type { Contents } from "./contents";
import { type Checksums, locate, type Location, PUSH_AGAIN, requireIntact, versionAdvice } from "./locate";

/** Where the site's files are read. What cannot be had, or is not what it should be, is a `MirrorError`. */
export interface FileSource {
  /** Empty where there is no bundle. */
  checksums(): Promise<Checksums>;
  /** For a small file. */
  read(file: FileArtifact): Promise<Buffer>;
  verify(file: FileArtifact): Promise<void>;
}

/** A server, or the publishers. */
export class WebSource implements FileSource {
  private readonly site: Site;
  private listing: Promise<Checksums> | undefined;

  constructor(private readonly client: MirrorClient) {
    this.site = client.site;
  }

  checksums(): Promise<Checksums> {
    return (this.listing ??= this.fetchChecksums());
  }

  async read(file: FileArtifact): Promise<Buffer> {
    const location = await this.find(file);
    return withRetries(async (isLast) => {
      const body = isOciChart(location.url)
        ? await pullChart(this.client, location.url)
        : (await this.download(file, location)).body;
      const contents = { sha256: sha256(body), size: body.length, machines: [] };
      if (!isLast && location.expected && location.expected.sha256 !== contents.sha256) throw new TransientError();
      requireIntact(file, location, contents);
      return body;
    });
  }

  async verify(file: FileArtifact): Promise<void> {
    const location = await this.find(file);
    requireIntact(file, location, await this.inspect(file, location));
  }

  private async inspect(file: FileArtifact, location: Location): Promise<Contents> {
    // Only a run that installs a program has a use for tar.
    const { Inspector } = await import("./inspector");
    let inspector = new Inspector(file.kind);
    const streamTo = (): ((chunk: Buffer) => void) => {
      inspector = new Inspector(file.kind, location.version);
      return (chunk) => inspector.write(chunk);
    };
    await this.download(file, location, { streamTo });
    return inspector.end();
  }

  private async download(file: FileArtifact, location: Location, request: Request = {}): Promise<Answer> {
    const { url, expected } = location;
    const answer = await this.client.get(url, request).catch((error: unknown) => {
      const { id, found, remedy } = caught(error);
      throw new MirrorError(id, expected ? `${found} Its SHA-256 should be ${expected.sha256}.` : found, remedy);
    });
    this.require(answer, ...this.describe(file, location));
    if (/^\s*\{/.test(answer.body.toString("latin1", 0, 64)) && answer.sha256 !== expected?.sha256) {
      throw this.somethingElse(answer, file.path, "is something else");
    }
    return answer;
  }

  private async find(file: FileArtifact): Promise<Location> {
    const location = locate(this.site, file, await this.checksums());
    const { checksum, expected } = location;
    if (expected || !checksum) return location;
    const answer = await this.client.get(checksum.url);
    this.require(answer, ...this.describe(file, location));
    const digest = publishedDigest(checksum, answer.body.toString());
    if (!digest) throw this.somethingElse(answer, file.path, "holds no checksum for it");
    return { ...location, expected: { sha256: digest, by: checksum.url } };
  }

  private describe({ path, versionKey }: FileArtifact, { listedAs }: Location): [what: string, ifMissing: string] {
    const { mirror } = this.site;
    const exists = versionKey ? versionAdvice(this.site, versionKey) : "Check the add-on's version and source.";
    if (listedAs) return [this.inBundle(listedAs), `${CHECKSUMS} lists it, so the upload is incomplete. ${PUSH_AGAIN}`];
    if (!bundleUrl(mirror)) return [path, exists];
    return [
      `${path}, which the bundle lacks, in repository ${mirror.kubernetesRepository}`,
      `${exists} ${PUSH_AGAIN} Or make mirror.kubernetesRepository a proxy of dl.k8s.io.`,
    ];
  }

  private inBundle(path: string): string {
    const { mirror } = this.site;
    return mirror.bundleUrl ? path : `${path} in repository ${mirror.bundleRepository}`;
  }

  private require(answer: Answer, what: string, ifMissing: string): void {
    const { username } = this.site.mirror;
    const loggedIn = username !== undefined && this.client.login(answer.url) !== undefined;
    if (loggedIn && [401, 403].includes(answer.status) && !blockedBy(answer)) throw loginRefused(answer, username);
    requireContent(answer, "mirror-artifact", what, ifMissing);
  }

  private somethingElse(answer: Answer, what: string, fault: string): MirrorError {
    const found = `${what}: ${answer.url} ${fault} (${contentType(answer)}: ${reasonOf(answer) || "empty"}).`;
    return new MirrorError(
      "mirror-artifact",
      found,
      `Check the version. Remove any wrong file from the mirror. ${PUSH_AGAIN}`,
    );
  }

  private async fetchChecksums(): Promise<Checksums> {
    const { mirror, versions } = this.site;
    const bundle = bundleUrl(mirror);
    if (!bundle) return new Map();
    const answer = await this.client.get(`${bundle}/${CHECKSUMS}`);
    const version = bundle.includes(versions.kubernetes) ? `${versionAdvice(this.site, "kubernetes")} ` : "";
    const keys = mirror.bundleUrl ? "mirror.bundleUrl" : "mirror.bundleRepository and mirror.bundlePath";
    this.require(
      answer,
      this.inBundle(CHECKSUMS),
      `${version}Upload the bundle with \`gpuplane bundle push\`, or point ${keys} at it.`,
    );
    const checksums = parseChecksums(answer.body.toString());
    if (checksums.size === 0) throw this.somethingElse(answer, this.inBundle(CHECKSUMS), "holds no checksum");
    return checksums;
  }
}
