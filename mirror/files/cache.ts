import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Site } from "../../config/site";
import { sha256 } from "../../lib/digest";
import { replaceFile } from "../../lib/write-file";
import { caught } from "../finding";
import type { FileArtifact } from "../inventory/types";
import { bundleUrl } from "../layout";
import type { FileSource } from "./source";

/** In the project's folder. */
export const CACHE_FOLDER = ".gpuplane";

/** Verified copies of charts and CRDs, in a folder that is laid out as a bundle is. */
export class FileCache {
  constructor(
    private readonly site: Site,
    private readonly folder: string,
    /** Without one, only the lock and the receipts vouch for a copy. */
    private readonly source?: FileSource,
  ) {}

  /** The copy, if it is still the file that the lock or the mirror names. */
  async current(file: FileArtifact): Promise<Buffer | undefined> {
    const copy = await readFile(join(this.folder, file.path)).catch(() => undefined);
    if (!copy) return undefined;
    const { mirror } = this.site;
    const listed = async (): Promise<string | undefined> => {
      const checksums = bundleUrl(mirror) ? await this.source?.checksums().catch(caught) : undefined;
      return checksums instanceof Map ? ((checksums.get(file.path) as string | undefined) ?? "") : undefined;
    };
    const expected = mirror.lock?.files[file.path]?.sha256 ?? (await listed());
    if (expected !== undefined) return expected === sha256(copy) ? copy : undefined;
    const receipt = await readFile(this.receiptPath(file), "utf8").catch(() => undefined);
    return receipt === this.receipt(file, copy) ? copy : undefined;
  }

  keep(file: FileArtifact, content: Buffer, write = replaceFile): void {
    write(join(this.folder, file.path), content);
    write(this.receiptPath(file), this.receipt(file, content));
  }

  private receiptPath(file: FileArtifact): string {
    return join(this.folder, `${file.path}.verified`);
  }

  /** Says what was verified, and from where: another stack's mirror may hold another file of this name. */
  private receipt(file: FileArtifact, content: Buffer): string {
    const bundle = bundleUrl(this.site.mirror);
    return `${sha256(content)}  ${bundle ? `${bundle}/${file.path}` : file.url}\n`;
  }
}
