import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Site } from "../../config/site";
import { sha256 } from "../sha256";
import { replaceIfPossible } from "../write-file";
import type { NeededImage } from "./images";

/** The images that this mirror has been seen to serve. A run that installs nothing asks only for the others. */
export class Receipts {
  private constructor(
    private readonly path: string,
    private readonly lines: ReadonlySet<string>,
  ) {}

  static async read({ mirror }: Site, folder: string): Promise<Receipts> {
    const { url, address, style, username, registries, imageRepository, lock } = mirror;
    const settings = JSON.stringify([url, address, style, username, registries, imageRepository, lock?.images]);
    const path = join(folder, "images", `${sha256(settings).slice(0, 16)}.verified`);
    return new Receipts(path, new Set((await readFile(path, "utf8").catch(() => "")).split("\n").filter(Boolean)));
  }

  covers(image: NeededImage): boolean {
    return linesOf(image).every((line) => this.lines.has(line));
  }

  update(asked: readonly NeededImage[], passed: readonly NeededImage[]): void {
    const lines = new Set(this.lines);
    for (const line of asked.flatMap(linesOf)) lines.delete(line);
    for (const line of passed.flatMap(linesOf)) lines.add(line);
    if (lines.size === this.lines.size && [...lines].every((line) => this.lines.has(line))) return;
    replaceIfPossible(this.path, [...lines].sort().join("\n"));
  }
}

function linesOf({ reference, architectures }: NeededImage): string[] {
  return [...architectures.keys()].map((architecture) => `${reference} ${architecture}`);
}
