import { type Answer, isWebPage } from "../../http/answers";
import { type Request, withAuthorization } from "../../http/client";
import { withRetries } from "../../http/retry";
import { parseChecksums } from "../../inventory/files";
import { CHECKSUMS } from "../../layout";
import { formatChecksums } from "../contents";
import type { Meter } from "../transfers";
import { type Account, requireSuccess } from "./account";

type Checksums = ReadonlyMap<string, string>;

const SETTING = "mirror.bundleRepository";

/** The bundle's folder on the mirror. */
export class RawRepository {
  constructor(
    private readonly account: Account,
    readonly url: string,
  ) {}

  /** Of the bytes that it serves, whatever its SHA256SUMS says. */
  async sha256Of(path: string, meter: Meter): Promise<string | undefined> {
    return (await this.get(path, { meter, streamTo: () => () => undefined }))?.sha256;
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

  put(path: string, body: Request["body"], meter?: Meter): Promise<void> {
    return withRetries(async () => requireSuccess(await this.send(path, { method: "PUT", body, meter }), SETTING));
  }

  private async get(path: string, request: Request = {}): Promise<Answer | undefined> {
    const answer = await this.send(path, request);
    if (answer.status === 404) return undefined;
    requireSuccess(answer, SETTING);
    if (!isWebPage(answer)) return answer;
    throw new Error(`${answer.url} answered with a web page. Check mirror.url, and that no login page is in the way.`);
  }

  private send(path: string, request: Request): Promise<Answer> {
    return this.account.http.send(`${this.url}/${path}`, withAuthorization(request, this.account.authorization));
  }
}
