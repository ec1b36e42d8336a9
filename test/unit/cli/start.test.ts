import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../../cli/project";

// A checkout whose command only says a word, and whether a compiler was loaded.
const root = mkdtempSync(join(tmpdir(), "gpuplane-start-"));
const MAIN = `import { word } from "./word";
export async function main(): Promise<number> {
  console.log(word, Object.keys(require.cache).some((file) => file.endsWith("typescript.js")));
  return 0;
}`;

function say(word: string, file = "cli/word/index.ts") {
  writeFileSync(join(root, file), `export const word: string = "${word}";`);
  utimesSync(join(root, file), 1, 1);
}

function start(cwd = root) {
  const { stdout, stderr } = spawnSync(process.execPath, ["cli/gpuplane.js"], { cwd, encoding: "utf8" });
  return stdout.trim() + stderr;
}

beforeAll(() => {
  for (const path of ["packaging", "cli/gpuplane.js", "tsconfig.json"])
    cpSync(join(PACKAGE_ROOT, path), join(root, path), { recursive: true });
  for (const folder of ["node_modules", "cli/word"]) mkdirSync(join(root, folder));
  symlinkSync(join(PACKAGE_ROOT, "node_modules/typescript"), join(root, "node_modules/typescript"));
  writeFileSync(join(root, "package-lock.json"), "{}");
  writeFileSync(join(root, "cli/main.ts"), MAIN);
  say("one");
});
afterAll(() => rmSync(root, { recursive: true }));

test("compiles once", () => {
  expect([start(), start()]).toEqual(["one true", "one false"]);
});

test("runs an edit at once, though the file's size and time are the same", () => {
  say("two");
  expect(start()).toBe("two true");
});

test("a copy of the checkout, with its cache, runs its own code", () => {
  const copy = `${root}-copy`;
  cpSync(root, copy, { recursive: true });
  writeFileSync(join(copy, "cli/word.ts"), 'export const word = "copy";');
  const said = start(copy);
  rmSync(copy, { recursive: true });
  expect(said).toMatch(/^copy /);
});

test("names a syntax error", () => {
  writeFileSync(join(root, "cli/word.ts"), "export const = ;");
  expect(start()).toMatch(/SyntaxError: .*word\.ts\(1,/);
});

test("the library refuses to load beside a second Pulumi SDK", () => {
  const installed = join(root, "site/node_modules/gpuplane");
  for (const path of ["packaging", "package.json"])
    cpSync(join(PACKAGE_ROOT, path), join(installed, path), { recursive: true });
  const load = () => spawnSync(process.execPath, ["packaging/one-sdk.js"], { cwd: installed, encoding: "utf8" }).stderr;
  mkdirSync(join(installed, "../@pulumi/pulumi"), { recursive: true });
  expect(load()).toBe("");
  mkdirSync(join(installed, "node_modules/@pulumi/pulumi"), { recursive: true });
  expect(load()).toContain("@pulumi/pulumi is installed twice");
});
