// The command needs some 300 modules before it does anything, and finding and parsing them is most of a short run.
// So one run saves them as a single script, the next adds V8's bytecode, and later ones only check that none has changed.
const { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname } = require("node:path");
const { Script } = require("node:vm");

/**
 * @typedef {object} Index
 * @property {string} entry
 * @property {Record<string, Record<string, string>>} imports For each module, the file that each request led to.
 * @property {Record<string, string>} stamps
 * @typedef {{ index: Index, script: string, bytecode?: Buffer }} Saved
 */

/** No program can set a ctime back. @type {(path: string) => string} */
function stamp(path) {
  const found = statSync(path, { throwIfNoEntry: false });
  return `${found?.ino} ${found?.size} ${found?.ctimeMs}`;
}

/** @type {(file: string, saved: Saved) => void} */
function save(file, { index, script, bytecode = Buffer.alloc(0) }) {
  const [text, partial] = [Buffer.from(script), `${file}.${require("node:crypto").randomUUID()}`];
  const head = Buffer.from(`${JSON.stringify([process.version, __filename, text.length, index])}\n`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(partial, Buffer.concat([head, text, bytecode]), { flush: true });
    renameSync(partial, file);
  } catch {
    // A read-only installation is slower, and works.
  }
}

/** Nothing, unless this very copy saved it from the files as they are now. @type {(file: string) => Saved | undefined} */
function current(file) {
  try {
    const bytes = readFileSync(file);
    const start = bytes.indexOf("\n") + 1;
    const [node, writer, length, index] = JSON.parse(bytes.toString("utf8", 0, start));
    if (node !== process.version || writer !== __filename || bytes.length < start + length) return undefined;
    if (Object.entries(index.stamps).some(([path, was]) => stamp(path) !== was)) return undefined;
    return { index, script: bytes.toString("utf8", start, start + length), bytecode: bytes.subarray(start + length) };
  } catch {
    return undefined;
  }
}

/** Requires `entry` as usual, and saves what that loaded. @type {(file: string, entry: string, inputs: string[]) => unknown} */
function record(file, entry, inputs) {
  const sources = new Map();
  /** @type {any} */
  const prototype = Module.prototype;
  const { _compile: compile, require: load } = prototype;
  /** @type {[NodeJS.Module, string][]} */
  const requests = [];
  prototype._compile = function (/** @type {[string, string, string?]} */ ...args) {
    if (args[2] !== "module") sources.set(args[1], args[0].replace(/^\/\/# sourceMappingURL=.*/m, ""));
    return compile.apply(this, args);
  };
  prototype.require = function (/** @type {string} */ request) {
    const exported = load.call(this, request);
    requests.push([this, request]);
    return exported;
  };
  try {
    require(entry);
  } finally {
    Object.assign(prototype, { _compile: compile, require: load });
  }

  /** @type {Index["imports"]} */
  const imports = { [entry]: {} };
  // Only what the entry leads to, which leaves a compiler out.
  const reached = new Set([entry]);
  for (const path of reached) {
    const { resolve } = Module.createRequire(path);
    const own = requests.filter(([from]) => from.filename === path).map(([, request]) => [request, resolve(request)]);
    imports[path] = Object.fromEntries(own.filter(([, found]) => sources.has(found)));
    for (const found of Object.values(imports[path] ?? {})) reached.add(found);
  }
  // A folder changes with a new file, which a request might now lead to.
  const watched = [...new Set([...reached, ...[...reached].map(dirname), ...inputs, __filename])];
  const stamps = Object.fromEntries(watched.map((path) => [path, stamp(path)]));
  const wrap = (/** @type {string} */ path) =>
    `${JSON.stringify(path)}: (function (exports, require, module, __filename, __dirname) {${sources.get(path)}\n})`;
  const editedMeanwhile = Object.values(stamps).some((each) => Number(each.split(" ")[2]) >= performance.timeOrigin);
  if (!editedMeanwhile) save(file, { index: { entry, imports, stamps }, script: `({${[...reached].map(wrap)}})` });
  return require(entry);
}

/** The modules enter Node's own cache, so that whatever is required later shares them. @type {(file: string, saved: Saved) => unknown} */
function replay(file, saved) {
  const cachedData = saved.bytecode?.length ? saved.bytecode : undefined;
  const script = new Script(saved.script, { filename: file, cachedData });
  // By the end, V8 has also compiled the functions that ran.
  if (!cachedData || script.cachedDataRejected)
    process.once("exit", () => save(file, { ...saved, bytecode: script.createCachedData() }));
  const bodies = script.runInThisContext();

  /** @type {(path: string) => unknown} */
  function run(path) {
    const loaded = require.cache[path];
    if (loaded) return loaded.exports;
    const module = Object.assign(new Module(path), { filename: path });
    require.cache[path] = module;
    const known = new Map(Object.entries(saved.index.imports[path] ?? {}));
    const local = (/** @type {string} */ request) =>
      known.has(request) ? run(String(known.get(request))) : Module.createRequire(path)(request);
    local.resolve = (/** @type {string} */ request) => Module.createRequire(path).resolve(request);
    local.cache = require.cache;
    bodies[path].call(module.exports, module.exports, local, module, path, dirname(path));
    module.loaded = true;
    return module.exports;
  }
  return run(saved.index.entry);
}

/**
 * Does what `require(entry)` does.
 * @param {string} entry A resolved path.
 * @param {{ file: string, inputs: string[] }} cache Where to save, and what else the modules' code depends on.
 * @returns {any}
 */
module.exports = (entry, { file, inputs }) => {
  const saved = current(file);
  return saved?.index.entry === entry ? replay(file, saved) : record(file, entry, inputs);
};
