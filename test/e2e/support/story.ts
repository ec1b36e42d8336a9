import { appendFileSync } from "node:fs";

/**
 * Tests that build on each other. After one fails the rest fail at once, and leave the sandbox as the failure left it.
 * Jest reports a file only when it ends, so each step also says that it has run.
 */
export function story() {
  let broken;
  return (name, body) =>
    test(name, async () => {
      if (broken) throw new Error(`Not run, because "${broken}" failed.`);
      const started = Date.now();
      try {
        await body();
      } catch (error) {
        broken = name;
        throw error;
      } finally {
        appendFileSync(2, `  ${broken ? "FAILED" : "ok"} ${Math.round((Date.now() - started) / 1000)} s: ${name}\n`);
      }
    });
}
