// `npm pack`, with dist/ already in the tarball. The checkout is left without one, which could only go stale.
const { execFileSync } = require("node:child_process");
const { mkdirSync, mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { dirname, join, resolve } = require("node:path");
const { extract } = require("tar");

/** @type {(cwd: string, folder: string) => string} */
function pack(cwd, folder) {
  const listing = execFileSync("npm", ["pack", "--json", "--pack-destination", folder], { cwd, encoding: "utf8" });
  // A list, and from npm 12 an object by package name.
  return join(folder, Object.values(JSON.parse(listing))[0].filename);
}

const out = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? ".");
const stage = mkdtempSync(join(tmpdir(), "gpuplane-pack-"));
try {
  extract({ file: pack(dirname(__dirname), stage), cwd: stage, sync: true });
  execFileSync(process.execPath, [join(__dirname, "compile.js"), join(stage, "package", "dist")], { stdio: "inherit" });
  mkdirSync(out, { recursive: true });
  console.log(pack(join(stage, "package"), out));
} finally {
  rmSync(stage, { recursive: true, force: true });
}
