import { Parser, type ReadEntry } from "tar";
import { parse } from "yaml";
import { isMapping } from "../lib/merge";

/** By their paths under the archive's one folder. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

/** In memory: nothing of it is written or run. */
export function unpackChart(archive: Buffer): ChartFiles {
  const files = new Map<string, Buffer>();
  let failure: Error | undefined;
  const onReadEntry = (entry: ReadEntry): void => {
    const chunks: Buffer[] = [];
    entry.on("end", () => {
      if (entry.type === "File") files.set(entry.path.replace(/^(\.\/)?[^/]+\//, ""), Buffer.concat(chunks));
    });
    entry.on("data", (chunk) => chunks.push(chunk));
  };
  new Parser({ strict: true, onReadEntry }).on("error", (error: Error) => (failure ??= error)).end(archive);
  if (failure) throw failure;
  return files;
}

/** Empty where the file is missing, or holds no mapping. */
export function mappingIn(files: ChartFiles, path: string): Readonly<Record<string, unknown>> {
  const text = files.get(path)?.toString() ?? "";
  const content: unknown = parse(text, { uniqueKeys: false, merge: true, logLevel: "error" });
  return isMapping(content) ? content : {};
}

/** Each is an archive or a folder under charts/. */
export function subcharts(files: ChartFiles): ChartFiles[] {
  return [...files].flatMap(([path, content]) => {
    if (/^charts\/[^/]+\.tgz$/.test(path)) return [unpackChart(content)];
    const folder = /^(charts\/[^/]+\/)Chart\.yaml$/.exec(path)?.[1];
    if (!folder) return [];
    const inside = [...files].filter(([each]) => each.startsWith(folder));
    return [new Map(inside.map(([each, bytes]) => [each.slice(folder.length), bytes]))];
  });
}
