import { isWebPage } from "../../http/answers";
import { parseChecksums } from "../../inventory/files";
import { CHECKSUMS } from "../../layout";
import { formatChecksums } from "../contents";
import { withRetries } from "../retry";
import type { Meter } from "../transfers";
import { type Reply, requireSuccess, type Upload, type Uploader } from "./uploader";

type Checksums = ReadonlyMap<string, string>;

const SETTING = "mirror.bundleRepository";

/** The bundle's folder on the mirror. */
export class RawRepository {
  private readonly headers: Record<string, string>;

  constructor(
    private readonly uploader: Uploader,
    readonly url: string,
    authorization: string | undefined,
  ) {
    this.headers = authorization ? { authorization } : {};
  }

  /** Of the bytes that it serves, whatever its SHA256SUMS says. */
  async sha256Of(path: string, meter: Meter): Promise<string | undefined> {
    return (await this.get(path, meter))?.sha256;
  }

  async checksums(): Promise<Checksums> {
    return parseChecksums((await this.get(CHECKSUMS))?.body.toString() ?? "");
  }

  /** Adds to SHA256SUMS, so that other stacks' files, and older versions that hosts still run, stay listed. */
  async list(checksums: Checksums): Promise<void> {
    const listed = await this.checksums();
    const merged = formatChecksums(new Map([...listed, ...checksums]));
    if (merged !== formatChecksums(listed)) await this.put(CHECKSUMS, Buffer.from(merged));
  }

  put(path: string, body: Upload["body"], meter?: Meter): Promise<void> {
    return withRetries(async () => {
      requireSuccess(
        await this.uploader.send("PUT", `${this.url}/${path}`, { headers: this.headers, body, meter }),
        SETTING,
      );
    });
  }

  private get(path: string, meter?: Meter): Promise<Reply | undefined> {
    return withRetries(async () => {
      const reply = await this.uploader.send("GET", `${this.url}/${path}`, { headers: this.headers, meter });
      if (reply.status === 404) return undefined;
      requireSuccess(reply, SETTING);
      if (!isWebPage(reply)) return reply;
      throw new Error(`${reply.url} answered with a web page. Check mirror.url, and that no login page is in the way.`);
    });
  }
}
