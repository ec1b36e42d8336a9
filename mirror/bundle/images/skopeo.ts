import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../../../lib/digest";
import { TransientError, withRetries } from "../../http/retry";
import { ifMissing, runTool } from "../disk";
import { NotPublished } from "../download/publishers";

const SKOPEO = {
  name: "skopeo",
  ifMissing:
    "--images copies with it, and needs 1.6 or later. Install it with `apt-get install skopeo`, `dnf install skopeo` or `brew install skopeo`.",
};

/** Its own --retry-times does not cover a layer that stops halfway. */
const CUT_OFF = /unexpected EOF|connection reset/;

export class Skopeo {
  private constructor(private readonly certificates: string | undefined) {}

  /** Throws when the tool is missing. It is given the CA that Node was, through a folder under `scratch`. */
  static async find(scratch: string): Promise<Skopeo> {
    await runTool(SKOPEO, ["--version"]);
    const extra = process.env.NODE_EXTRA_CA_CERTS;
    if (!extra) return new Skopeo(undefined);
    const folder = join(scratch, "certificates");
    await mkdir(folder, { recursive: true });
    await copyFile(extra, join(folder, "extra.crt")).catch(ifMissing);
    return new Skopeo(folder);
  }

  async digestOf(name: string): Promise<string> {
    const inspect = ["inspect", "--raw", ...this.options("--cert-dir"), `docker://${name}`];
    const manifest = await runTool(SKOPEO, inspect).catch((error: Error) => {
      throw /manifest unknown|name unknown|StatusCode: 404/i.test(error.message)
        ? new NotPublished(error.message)
        : error;
    });
    return `sha256:${sha256(manifest)}`;
  }

  /**
   * Every platform is copied, since a registry refuses an index whose parts it lacks, and a shorter index has another
   * digest. The target is `dir:` because `oci:` cannot keep the digest of an image in Docker's format.
   */
  async copy(name: string, folder: string): Promise<void> {
    const exact = ["--all", "--preserve-digests", "--remove-signatures", "--quiet"];
    const copy = ["copy", ...exact, ...this.options("--src-cert-dir"), `docker://${name}`, `dir:${folder}`];
    await withRetries(() =>
      runTool(SKOPEO, copy).catch((error: Error) => {
        throw CUT_OFF.test(error.message) ? new TransientError(error.message) : error;
      }),
    );
  }

  private options(certificateFlag: string): string[] {
    return ["--retry-times", "3", ...(this.certificates ? [certificateFlag, this.certificates] : [])];
  }
}
