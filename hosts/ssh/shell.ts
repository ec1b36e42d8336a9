import { readFileSync } from "node:fs";

/** One word for bash, whatever the text holds. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new Error("A NUL character cannot be passed to a shell.");
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export type Parameter = string | number | boolean | readonly string[];

/** Parameters as bash variables: a list becomes an array, one item a line so that a diff stays small. */
export function assignments(parameters: Readonly<Record<string, Parameter>>): string {
  return Object.entries(parameters)
    .map(([name, value]) =>
      typeof value === "object"
        ? `${name}=(\n${value.map((item) => `  ${quote(item)}\n`).join("")})\n`
        : `${name}=${quote(String(value))}\n`,
    )
    .join("");
}

/** A checkout made on Windows has carriage returns, which bash would take for part of each word. */
export function readScript(path: string): string {
  return readFileSync(path, "utf8").replaceAll("\r\n", "\n");
}
