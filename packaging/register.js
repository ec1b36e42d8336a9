// Lets Node require this package's TypeScript. The compiler is loaded only for a file that it has not seen before.
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { basename, dirname, join, sep } = require("node:path");

const ROOT = dirname(__dirname);
const CACHE = join(ROOT, "node_modules", ".cache", "gpuplane");
const TSCONFIG = join(ROOT, "tsconfig.json");

/** What the output depends on, beside the source. */
const INPUTS = [__filename, TSCONFIG, require.resolve("typescript/package.json")];
const RECIPE = INPUTS.map((file) => readFileSync(file, "utf8")).join("\0");

/** @type {(source: string, fileName: string) => string} */
function compile(source, fileName) {
  const ts = require("typescript");
  const { options } = ts.convertCompilerOptionsFromJson(require(TSCONFIG).compilerOptions, ROOT);
  const compilerOptions = { ...options, sourceMap: false, inlineSourceMap: true };
  const { outputText, diagnostics } = ts.transpileModule(source, {
    fileName,
    compilerOptions,
    reportDiagnostics: true,
  });
  if (diagnostics?.length) throw new SyntaxError(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  return outputText;
}

/** @type {(entry: string, code: string) => void} */
function keep(entry, code) {
  const partial = `${entry}.${require("node:crypto").randomUUID()}`;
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
  const hash = require("node:crypto").createHash("sha256");
  const entry = join(CACHE, hash.update(`${RECIPE}\0${basename(file)}\0${source}`).digest("hex"));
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
require.extensions[".ts"] = (/** @type {NodeJS.Module} */ module, /** @type {string} */ file) => {
  if (others && !file.startsWith(ROOT + sep)) return others(module, file);
  // @ts-expect-error Every require hook needs this method, and Node's types leave it out.
  return module._compile(compiled(file), file);
};
