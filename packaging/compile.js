// Writes JavaScript, declarations and the scripts and data that they read to dist/, or to the folder given. All of it or nothing.
const { chmodSync, cpSync, existsSync, mkdtempSync, renameSync, rmSync, statSync } = require("node:fs");
const { dirname, join, resolve } = require("node:path");
const ts = require("typescript");

const ROOT = dirname(__dirname);
const SOURCE_FOLDERS = ["charts-values", "cli", "components", "config", "hosts", "lib", "manifests", "mirror"];

/** @type {(outDir: string) => void} */
function emit(outDir) {
  const { compilerOptions } = require("../tsconfig.json");
  // `npm run lint` checks the types.
  const build = { noEmit: false, noCheck: true, checkJs: false, declaration: true, sourceMap: false };
  const config = {
    compilerOptions: { ...compilerOptions, ...build, incremental: false, tsBuildInfoFile: null, rootDir: ROOT, outDir },
    include: ["index.ts", "library.ts", ...SOURCE_FOLDERS],
  };
  const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  const program = ts.createProgram(fileNames, options);
  const problems = [...errors, ...program.getSyntacticDiagnostics(), ...program.emit().diagnostics];
  if (problems.length > 0) throw new Error(ts.formatDiagnostics(problems, ts.createCompilerHost(options)));
}

/** @type {(outDir: string) => void} */
function copyScripts(outDir) {
  const filter = (/** @type {string} */ path) => statSync(path).isDirectory() || /\.(sh|py|json)$/.test(path);
  for (const folder of SOURCE_FOLDERS) cpSync(join(ROOT, folder), join(outDir, folder), { recursive: true, filter });
}

const dist = resolve(process.argv[2] ?? join(ROOT, "dist"));
const partial = mkdtempSync(`${dist}-`);
try {
  emit(partial);
  copyScripts(partial);
  chmodSync(partial, 0o755);
  renameSync(partial, dist);
} catch (error) {
  // Two first runs may race, and either's result serves.
  if (!existsSync(dist)) throw error;
} finally {
  rmSync(partial, { recursive: true, force: true });
}
