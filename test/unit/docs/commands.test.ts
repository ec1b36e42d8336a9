import { spawnSync } from "node:child_process";
import { main } from "../../../cli/main";
import { scripts } from "../../../package.json";
import { blocksOf, PAGES, spansOf } from "./pages";

const helps = new Map<string, string>();

async function helpOf(command: string[]) {
  const key = command.join(" ");
  if (!helps.has(key)) {
    const write = jest.spyOn(process.stdout, "write").mockImplementation(() => true);
    await main([...command, "--help"]);
    helps.set(key, write.mock.calls.map(([text]) => text).join(""));
    write.mockRestore();
  }
  return helps.get(key)!;
}

/** The words that the CLI does not know. Only `--help` is ever run. */
async function unknownIn(words: string[], command: string[] = []): Promise<string[]> {
  const help = await helpOf(command);
  const [first = "", ...rest] = words;
  const subcommands = help.split("\nCommands:\n")[1];
  if (subcommands && /^[a-z]/.test(first)) {
    return new RegExp(`^  ${first} `, "m").test(subcommands) ? unknownIn(rest, [...command, first]) : [first];
  }
  const flags = words.flatMap((word) => /^--[\w-]+/.exec(word) ?? []);
  return flags.filter((flag) => !new RegExp(`^  (-\\w, )?${flag}\\s`, "m").test(help));
}

function linesOf(page: string) {
  const lines = blocksOf(page, "sh", "console").flatMap((text) => text.replaceAll("\\\n", " ").split("\n"));
  return [...lines, ...spansOf(page)].map((line) => line.replace(/(^|\s)#.*/, ""));
}

const INVOCATION = /(?:^|\$ |&& |npx |npm run |exec (?:--\S+ )?)gpuplane (?:-- )?([^|&;>)]+)/g;

test.each(PAGES)("every gpuplane command and flag in %s exists", async (page) => {
  const unknown = [];
  for (const [whole, words] of linesOf(page).flatMap((line) => [...line.matchAll(INVOCATION)])) {
    unknown.push(...(await unknownIn(words!.trim().split(/\s+/))).map((word) => `${word} in: ${whole}`));
  }
  expect(unknown).toEqual([]);
});

test.each([
  ["bundle push --stack lab --overwrite", []],
  ["bundle pull", ["pull"]],
  ["valdate --stack lab", ["valdate"]],
  ["validate --overwrite", ["--overwrite"]],
])("in `gpuplane %s` the unknown words are %j", async (line, unknown) => {
  expect(await unknownIn(line.split(" "))).toEqual(unknown);
});

test("every npm script exists", () => {
  const named = PAGES.flatMap(linesOf).flatMap((line) => /npm run (?:-\S+ )*([\w:-]+)/.exec(line)?.[1] ?? []);
  expect(named).toContain("demo");
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});

test("every shell block is one that Bash can read, and every JSON block is JSON", () => {
  const blocks = (language) => PAGES.flatMap((page) => blocksOf(page, language));
  expect(spawnSync("bash", ["-n"], { input: blocks("sh").join("\n"), encoding: "utf8" }).stderr).toBe("");
  expect(blocks("json").map((text) => JSON.parse(text).format)).toEqual([1]);
});
