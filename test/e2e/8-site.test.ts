// Site projects outside the checkout build and keep the sandbox's cluster. E2E_SITE_BUILDER=git swaps their roles.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exec, paths, reset, sshOk } from "../../sandbox/api";
import { expectEmptyPreview, messagesOf } from "./support/pulumi";
import { COMMAND, installFrom, runIn } from "./support/site";
import { story } from "./support/story";

const step = story();
const [BUILDER, KEEPER] = process.env.E2E_SITE_BUILDER === "git" ? ["git", "npm pack"] : ["npm pack", "git"];

const top = mkdtempSync(join(tmpdir(), "gpuplane-sites-"));
afterAll(() => rmSync(top, { recursive: true }));

function siteFrom(origin) {
  const site = installFrom(origin, top);
  runIn(site, COMMAND, "init", "--from", paths.stackFile);
  return site;
}

async function inSite(cwd, ...command) {
  const { status, stdout, stderr } = await exec(command, { cwd });
  if (status !== 0)
    throw new Error(`${command.join(" ")} failed:\n${messagesOf(stdout) || stdout.slice(-3000)}${stderr}`);
  return stdout;
}

const pulumi = (site, ...args) => inSite(site, "pulumi", ...args, "--diff", "--non-interactive", "--color=never");
const up = (site) => pulumi(site, "up", "--yes", "--skip-preview");
const previewUnchanged = (site) => pulumi(site, "preview", "--expect-no-changes");

let keeper;

step(`the site from ${BUILDER} builds the cluster on bare hosts`, async () => {
  await reset();
  const site = siteFrom(BUILDER);
  await inSite(site, COMMAND, "check", "--stack", "sandbox");
  await up(site);
  const nodes = await inSite(site, "kubectl", "get", "nodes", "--no-headers");
  expect(nodes.match(/^\S+ +Ready /gm)).toHaveLength(5);
  await inSite(site, COMMAND, "verify", "--stack", "sandbox", "--only", "nodes,etcd,layers");
});

step(`the site from ${KEEPER} finds that stack unchanged`, async () => {
  keeper = siteFrom(KEEPER);
  await previewUnchanged(keeper);
});

step("it repairs a drift", async () => {
  const mentions = async () => (await sshOk("gpu1", "cat /etc/hosts")).includes("k8s-api");
  await sshOk("gpu1", 'kept=$(grep -v k8s-api /etc/hosts) && echo "$kept" >/etc/hosts');
  expect(await mentions()).toBe(false);
  await up(keeper);
  expect(await mentions()).toBe(true);
});

step("the checkout finds it unchanged too", expectEmptyPreview);
