import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PAGES, ROOT, tokensOf } from "./pages";

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function linksOf(page: string) {
  return tokensOf(page, "link")
    .filter(({ href }) => !/^[a-z]+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, anchor, target: path ? join(dirname(page), path) : page };
    });
}

test.each([...PAGES, "CHANGELOG.md"])("every link and anchor in %s resolves", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ href }) => href)).toEqual([]);
});

test("the README leads to every page, itself or through the contributors' guide", () => {
  const linked = ["README.md", ...["README.md", "CONTRIBUTING.md"].flatMap(linksOf).map(({ target }) => target)];
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});

test.each([...PAGES, "CHANGELOG.md"])("%s fits a terminal of 120 columns", (page) => {
  const lines = readFileSync(join(ROOT, page), "utf8").split("\n");
  expect(lines.filter((line) => line.length > 120)).toEqual([]);
});
