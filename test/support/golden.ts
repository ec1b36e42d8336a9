import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

/** Compares `text` with a file in the repository, which `UPDATE_GOLDEN=1 npx jest` rewrites. */
export function expectGolden(path: string, text: string): void {
  const file = resolve(__dirname, "../..", path);
  if (process.env.UPDATE_GOLDEN === "1") {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  const advice = `If that is intended, run: UPDATE_GOLDEN=1 npx jest`;
  if (!existsSync(file)) throw new Error(`${path} does not exist. ${advice}`);
  try {
    expect(text).toBe(readFileSync(file, "utf8"));
  } catch (error) {
    throw new Error(`${path} would change. ${advice}\n\n${(error as Error).message}`);
  }
}
