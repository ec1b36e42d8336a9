// Site projects outside the checkout, installed as a user would. npm is the only program here that uses the network.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { paths } from "../../../sandbox/paths";

export const COMMAND = "node_modules/.bin/gpuplane";

/** As in a user's shell: `npm run` hands this checkout's settings down. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_[a-z]|INIT_CWD)/.test(name) || /^npm_config_(registry|cache|userconfig)$/.test(name),
  ),
);

export function outputOf([program, ...args], options) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    ...options,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (status === 0) return stdout;
  throw error ?? new Error(`${program} ${args.join(" ")} failed:\n${stdout.slice(-3000)}${stderr}`);
}

export const runIn = (cwd, ...command) => outputOf(command, { cwd, env });

export const npmInstall = (cwd, ...args) => runIn(cwd, "npm", "install", "--prefer-offline", "--no-audit", ...args);

const lastLine = (text) => text.trim().split("\n").at(-1);

/** Each makes the package in `folder`, and gives what `npm install` takes. */
export const ORIGINS = {
  "npm run package": (folder) => lastLine(runIn(paths.project, "npm", "run", "--silent", "package", "--", folder)),
  "npm pack": (folder) => join(folder, lastLine(runIn(paths.project, "npm", "pack", "--pack-destination", folder))),
  git(folder) {
    const repository = join(folder, "repository");
    const filter = (path) => !["node_modules", ".git", ".gpuplane", "gpuplane-bundle"].includes(basename(path));
    cpSync(paths.project, repository, { recursive: true, filter });
    const git = (...args) => runIn(repository, "git", "-c", "user.name=test", "-c", "user.email=test@test", ...args);
    git("init");
    git("add", ".");
    git("commit", "--message", "The working tree");
    return `git+file://${repository}`;
  },
};

/** Makes a folder in `parent` with gpuplane in its node_modules. */
export function installFrom(origin, parent) {
  const base = join(parent, origin.replaceAll(" ", "-"));
  const folder = join(base, "installed");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), "{}");
  npmInstall(folder, "--ignore-scripts", ORIGINS[origin](base));
  return folder;
}
