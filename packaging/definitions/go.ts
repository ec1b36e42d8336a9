// Reads Go modules as text. gofmt makes that regular enough, and nothing has to be built.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Fields, isFields, type Kind, type Shape } from "../../config/upstream";

export function moduleFolder(module: string): string {
  const answer = execFileSync("go", ["mod", "download", "-json", module], { cwd: tmpdir(), encoding: "utf8" });
  return (JSON.parse(answer) as { Dir: string }).Dir;
}

export function read(...path: string[]): string {
  return readFileSync(join(...path), "utf8");
}

export function filesUnder(folder: string, name = /(?<!_test)\.go$/): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return paths.flatMap((path) => (name.test(path) ? [join(folder, path)] : [])).sort();
}

/** The first group of each match. */
export function captures(text: string, pattern: RegExp): string[] {
  return [...new Set([...text.matchAll(pattern)].map(([, first = ""]) => first))];
}

export function kindOf(type: string): Kind | undefined {
  if (/^u?int\d*$/i.test(type)) return "integer";
  if (/^float\d*$/i.test(type)) return "number";
  const kinds: Record<string, Kind> = {
    string: "text",
    bool: "boolean",
    duration: "duration",
    quantity: "quantity",
    quantityvalue: "quantity",
    ip: "address",
  };
  return kinds[type.toLowerCase()];
}

/** The fields of a struct in `source`, by their names in `tag`. A type from elsewhere takes anything. */
export function structOf(source: string, name: string, tag: "json" | "toml"): Fields {
  const shapeOf = (written: string): Shape => {
    const type = written.replace(/^\*/, "");
    if (type.startsWith("[]")) return [shapeOf(type.slice(2))];
    if (type.startsWith("map[")) return { "*": shapeOf(type.slice(type.indexOf("]") + 1)) };
    const local = type.replace(/^\w+\./, "");
    const kind = kindOf(local);
    const defined = new RegExp(`^type ${local} (\\S+)`, "m").exec(source)?.[1];
    if (kind || !defined) return kind ?? "any";
    if (new RegExp(`^func \\(\\w+ \\*${local}\\) Unmarshal`, "m").test(source)) return "any";
    return defined === "struct" ? structOf(source, local, tag) : shapeOf(defined);
  };
  const body = new RegExp(`^type ${name} struct \\{$(.*?)^\\}`, "ms").exec(source)?.[1];
  if (body === undefined) throw new Error(`The struct ${name} is gone.`);
  const field = new RegExp(`^\\t(?:\\w+ +)?([^\\s/]+) +\`[^\`]*?\\b${tag}:"([^",]*)`, "gm");
  return Object.fromEntries(
    [...body.matchAll(field)].flatMap(([, type = "", key]): [string, Shape][] => {
      const shape = shapeOf(type);
      if (key) return key === "-" ? [] : [[key, shape]];
      return isFields(shape) ? Object.entries(shape) : [];
    }),
  );
}

export function goRoot(): string {
  return execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
}
