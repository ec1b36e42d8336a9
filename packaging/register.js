// Lets Node require this package's TypeScript. The compiler is loaded only for a file that it has not seen before.
const { createHash, randomUUID } = require("node:crypto");
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { basename, dirname, join, sep } = require("node:path");

const ROOT = dirname(__dirname);
const CACHE = join(ROOT, "node_modules", ".cache", "gpuplane");
const TSCONFIG = readFileSync(join(ROOT, "tsconfig.json"), "utf8");
const RECIPE = createHash("sha256")
  .update(readFileSync(__filename))
  .update(readFileSync(require.resolve("typescript/package.json")))
  .update(TSCONFIG)
  .digest();

/** @type {(source: string, fileName: string) => string} */
function compile(source, fileName) {
  const ts = require("typescript");
  const { options } = ts.convertCompilerOptionsFromJson(JSON.parse(TSCONFIG).compilerOptions, ROOT);
  const compilerOptions = { ...options, sourceMap: false, inlineSourceMap: true };
  const { outputText, diagnostics } = ts.transpileModule(source, { fileName, compilerOptions, reportDiagnostics: true });
  if (diagnostics?.length) throw new SyntaxError(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  return outputText;
}

/** @type {(entry: string, code: string) => void} */
function keep(entry, code) {
  const partial = `${entry}.${randomUUID()}`;
  try {
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(partial, code);
    renameSync(partial, entry);
  } catch {
    // A read-only checkout is slower, and works.
  }
}

/**
 * An entry is named after all that went into it, so it is never stale, whichever checkout wrote it.
 * @type {(file: string) => string}
 */
function compiled(file) {
  const source = readFileSync(file, "utf8");
  const entry = join(CACHE, createHash("sha256").update(RECIPE).update(`${basename(file)}\0${source}`).digest("hex"));
  try {
    const code = readFileSync(entry, "utf8");
    // A power cut can leave an empty file.
    if (code) return code;
  } catch {
    // It is compiled below.
  }
  const code = compile(source, file);
  keep(entry, code);
  return code;
}

const others = require.extensions[".ts"];
require.extensions[".ts"] = (module, file) => {
  if (others && !file.startsWith(ROOT + sep)) return others(module, file);
  // @ts-expect-error Every require hook needs this method, and Node's types leave it out.
  return module._compile(compiled(file), file);
};
