import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked, type MarkedToken } from "marked";
import { parseAllDocuments } from "yaml";

export const ROOT = join(__dirname, "../../..");

const manual = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).filter((name) =>
  name.endsWith(".md"),
);
export const PAGES = ["README.md", "CONTRIBUTING.md", ...manual.map((name) => `docs/${name}`)];

const parsed = new Map<string, MarkedToken[]>();

/** A page's tokens of one type, at any depth. */
export function tokensOf<Type extends MarkedToken["type"]>(page: string, type: Type) {
  if (!parsed.has(page)) {
    const tokens: MarkedToken[] = [];
    const top = marked.lexer(readFileSync(join(ROOT, page), "utf8"));
    void marked.walkTokens(top, (token) => void tokens.push(token as MarkedToken));
    parsed.set(page, tokens);
  }
  return parsed.get(page)!.filter((token): token is Extract<MarkedToken, { type: Type }> => token.type === type);
}

export function blocksOf(page: string, ...languages: string[]) {
  return tokensOf(page, "code").flatMap(({ lang = "", text }) => (languages.includes(lang) ? [text] : []));
}

export function spansOf(page: string) {
  return tokensOf(page, "codespan").map(({ text }) => text);
}

/** Throws on a block that is not YAML. */
export function yamlOf(page: string) {
  return blocksOf(page, "yaml")
    .flatMap((text) => [...parseAllDocuments(text)])
    .map((document) => {
      if (document.errors[0]) throw new Error(`${page}: ${document.errors[0].message}`);
      return document.toJS();
    });
}
