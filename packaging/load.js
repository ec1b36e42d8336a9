// Finds the code to run: a checkout's sources, or an installed package's dist/.
const { accessSync, constants, existsSync } = require("node:fs");
const { dirname, join } = require("node:path");

const ROOT = dirname(__dirname);
const DIST = join(ROOT, "dist");

/** npm packs no lock file. */
const isCheckout = existsSync(join(ROOT, "package-lock.json"));

/** npm runs no build under `ignore-scripts`, so a package from git or from a plain `npm pack` arrives without one. */
function compileOnce() {
  try {
    accessSync(ROOT, constants.W_OK);
  } catch {
    console.error(`gpuplane is not compiled, so it starts slowly. Run it once as a user who may write to ${ROOT}.`);
    return false;
  }
  if (process.stderr.isTTY) console.error("Compiling gpuplane. This happens once.");
  // In a process of its own, so that the compiler's memory is given back.
  require("node:child_process").execFileSync(process.execPath, [join(__dirname, "compile.js")], { stdio: [0, 2, 2] });
  return true;
}

const isCompiled = !isCheckout && (existsSync(DIST) || compileOnce());
if (!isCompiled) require("./register");

exports.isCompiled = isCompiled;

/** @returns {typeof import("../cli/main")} */
exports.loadCommand = () => require(join(isCompiled ? DIST : ROOT, "cli", "main"));
