import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { SOURCE, copyInto } from "./files";

/** Bundles each program (name to source file) on its own, so that none parses another's libraries at start. */
export async function buildScriptLayer(layer: string, programs: Readonly<Record<string, string>>): Promise<string> {
  await build({
    absWorkingDir: SOURCE,
    entryPoints: programs,
    outdir: join(layer, "stand-in"),
    bundle: true,
    platform: "node",
    target: "node20",
    logLevel: "error",
  });
  for (const script of readdirSync(join(SOURCE, "scripts"))) {
    copyInto(layer, `usr/bin/${basename(script, ".sh")}`, join(SOURCE, "scripts", script));
  }
  return layer;
}
