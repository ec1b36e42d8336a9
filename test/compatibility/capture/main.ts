// Keeps what this release has left in the running sandbox, which it only reads. docs/dev/testing.md says when to run it.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Site } from "../../../config/site";
import { parseStackFile } from "../../../config/stack-file";
import { controlPlanes } from "../../../config/topology";
import { inventory } from "../../../mirror/inventory";
import { formatLock } from "../../../mirror/lock";
import { version } from "../../../package.json";
import { execOk, paths, sshOk } from "../../../sandbox/api";
import { FILES, nameOf, Release, type State } from "../releases";
import { backupWithDummies } from "./backup";
import { secretsIn, stackFileWithDummies, stateWithDummies } from "./dummies";

const RECORDS = "/var/lib/gpuplane/records";

async function finishedState() {
  const state: State = JSON.parse(await execOk(["pulumi", "stack", "export", "--show-secrets"]));
  const { resources, pending_operations: pending } = state.deployment;
  if (pending?.length || !resources?.some(({ urn }) => nameOf(urn) === "guard"))
    throw new Error("The sandbox's last `pulumi up` has not finished. Run it to its end first.");
  return state;
}

/** One resource a line. */
function formatState(state: State) {
  return `${JSON.stringify(state).replaceAll('{"urn":', '\n{"urn":')}\n`;
}

async function recordsOf(node: string) {
  const steps = (await sshOk(node, ["ls", RECORDS])).trim().split("\n");
  return Promise.all(
    steps.map(async (step) => [join(FILES.records, node, step), await sshOk(node, ["cat", `${RECORDS}/${step}`])]),
  );
}

/** The site's real paths and image names, with digests of zeros. */
function lockOf(site: Site) {
  const { architectures, files, images } = inventory(site, ["amd64"]);
  const sha256 = "0".repeat(64);
  return formatLock({
    architectures: [...architectures],
    files: Object.fromEntries(files.map(({ path }) => [path, { sha256, size: 0 }])),
    images: Object.fromEntries(images.map(({ reference }) => [reference, { digest: `sha256:${sha256}` }])),
  });
}

function refuseLeaks(name: string, text: string) {
  const found = [...secretsIn(text), ...[paths.project, paths.state].filter((path) => text.includes(`${path}/`))];
  if (found.length > 0) throw new Error(`${name} would hold ${found.join(" and ")}. Nothing was written.`);
}

function writeFolder(folder: string, files: Record<string, string | Buffer>) {
  const draft = join(dirname(folder), `.${basename(folder)}.draft`);
  rmSync(draft, { recursive: true, force: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(draft, name)), { recursive: true });
    writeFileSync(join(draft, name), content);
  }
  renameSync(draft, folder);
}

async function capture(folder: string) {
  if (existsSync(folder)) throw new Error(`${folder} exists. A published release's files must never change.`);
  const stackFile = stackFileWithDummies(readFileSync(paths.stackFile, "utf8"));
  const site = parseStackFile(Buffer.from(stackFile), FILES.stack);
  const texts: Record<string, string> = {
    [FILES.stack]: stackFile,
    [FILES.state]: formatState(stateWithDummies(await finishedState())),
    [FILES.lock]: lockOf(site),
    ...Object.fromEntries((await Promise.all(site.nodes.map(({ name }) => recordsOf(name)))).flat()),
  };
  for (const [name, text] of Object.entries(texts)) refuseLeaks(name, text);
  writeFolder(folder, { ...texts, [FILES.backup]: await backupWithDummies(controlPlanes(site)[0].name) });
  console.log(`Wrote ${folder}.`);
}

capture(resolve(process.argv[2] ?? new Release(version).path())).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
