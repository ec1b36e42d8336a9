// Runs the commands of docs/install.md's walk. Then other copies of gpuplane keep the cluster that it built.
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { mergeOverrides } from "../../lib/merge";
import { exec, paths, reset, sshOk } from "../../sandbox/api";
import {
  connectedEnvironment,
  SITE_MIRROR_ACCOUNTS,
  siteMirror,
  spareDown,
  sparePaths,
  spareStack,
  spareUp,
} from "../../sandbox/spare/api";
import { sandboxConfig } from "../../sandbox/stack/stack";
import { blocksOf, PAGES } from "../unit/docs/pages";
import { BUSYBOX } from "./support/cluster";
import { messagesOf } from "./support/pulumi";
import { COMMAND, installFrom, ORIGINS, runIn } from "./support/site";
import { story } from "./support/story";

const step = story();
const [DESCRIBE, BUNDLE, ACTIVATE, PUSH, ACCESS, BUILD, ACCEPT, JOB] = blocksOf("docs/install.md", "sh");
const { uploader } = SITE_MIRROR_ACCOUNTS;

const top = join(sparePaths.folder, "walk");
const [connected, offline, home] = ["connected", "offline", "home"].map((name) => join(top, name));
const site = join(offline, "north");
// `pulumi login --local` would use the account's real home, whatever HOME is.
const BACKEND = `file://${home}`;
const STACK_FILE = "Pulumi.north.yaml";

beforeAll(async () => {
  if (process.env.E2E_FROM) return;
  await reset();
  await spareUp();
});
afterAll(() => (process.env.E2E_KEEP === "1" ? undefined : spareDown().then(reset)));

async function succeeding(command, options) {
  const { status, stdout, stderr } = await exec(command, options);
  if (status === 0) return stdout;
  throw new Error(`${command.at(-1)}\nfailed:\n${messagesOf(stdout) || stdout.slice(-3000)}${stderr.slice(-3000)}`);
}

/** On a machine with no Node and no Pulumi. The variables and the input answer the prompts. */
function atTheSite(commands, stdin = "") {
  const prompts = ["PULUMI_CONFIG_PASSPHRASE=north", "PULUMI_SKIP_CONFIRMATIONS=true"];
  const shell = [
    "env",
    "-i",
    `HOME=${home}`,
    `PULUMI_BACKEND_URL=${BACKEND}`,
    "PATH=/usr/bin:/bin",
    ...prompts,
    "bash",
    "-e",
    "-c",
  ];
  const enter = commands === ACTIVATE ? "" : "cd north\n. ../gpuplane-operator/activate\n";
  return succeeding([...shell, enter + commands], { cwd: offline, stdin });
}

/** What only hosts that are containers need. */
function suitTheSandbox(file) {
  const [stack, sandbox] = [parse(readFileSync(file, "utf8")), sandboxConfig()];
  for (const key of ["versions", "containerd", "checks", "verify"])
    stack.config[`gpuplane:${key}`] = sandbox[`gpuplane:${key}`];
  stack.config["gpuplane:cluster"] = { ...sandbox["gpuplane:cluster"], ...stack.config["gpuplane:cluster"] };
  writeFileSync(file, stringify(stack));
}

step("the site is described, and bundled, on a machine with internet", async () => {
  for (const folder of [connected, offline, home]) mkdirSync(folder, { recursive: true });
  ORIGINS["npm pack"](connected);
  writeFileSync(join(connected, "mirror-ca.pem"), siteMirror.caCertificate());
  runIn(connected, "bash", "-e", "-c", DESCRIBE);
  suitTheSandbox(join(connected, "north", STACK_FILE));
  await succeeding(["bash", "-e", "-c", BUNDLE], {
    cwd: join(connected, "north"),
    env: { ...connectedEnvironment(), PULUMI_STACK: "" },
  });
});

step("the project crosses the air gap without its node_modules, and fills the mirror", async () => {
  rmSync(join(connected, "north", "node_modules"), { recursive: true });
  renameSync(join(connected, "north"), site);
  cpSync(paths.sshPrivateKey, join(offline, "site-key"));
  await atTheSite(ACTIVATE);
  await atTheSite(PUSH, `${uploader.password}\n`);
});

step("`check` passes, and `up` builds the cluster on five bare hosts", async () => {
  await atTheSite(ACCESS);
  await atTheSite(BUILD);
});

step("it is accepted, and root's plain kubectl works on a control plane", async () => {
  expect((await atTheSite(ACCEPT)).match(/^\S+ +Ready /gm)).toHaveLength(5);
  expect(await sshOk("cp2", "kubectl get nodes --output name")).toContain("node/gpu1");
});

step("the first job gets a GPU", async () => {
  // No host has a driver to give the pod nvidia-smi.
  const job = JOB.replace(/image: .*/, `image: ${BUSYBOX}`).replace("[nvidia-smi]", "[echo, it ran]");
  expect(await atTheSite(job)).toContain("it ran");
  const placed = "kubectl get pods --selector job-name=first --output 'jsonpath={..schedulerName} {..nodeName}'";
  expect(await atTheSite(placed)).toMatch(/^hami-scheduler gpu[12]/);
});

step("a team is given its domain, with the manual's keys", async () => {
  const keys = parse(blocksOf("docs/gateway.md", "yaml").find((text) => text.includes("owners:")));
  const stack = parse(readFileSync(join(site, STACK_FILE), "utf8"));
  writeFileSync(join(site, STACK_FILE), stringify(mergeOverrides(stack, { config: keys })));
  expect(await atTheSite("pulumi up --skip-preview")).toContain("gpuplane-hostname-owners");
});

step("the API's schemas accept the manual's objects, and would not a misspelt field", async () => {
  const examples = [
    ...PAGES.flatMap((page) => blocksOf(page, "yaml")),
    readFileSync(join(paths.project, "examples/training.yaml"), "utf8"),
  ];
  const objects = examples.filter((text) => text.startsWith("apiVersion:")).join("\n---\n");
  const apply = "kubectl apply --dry-run=server --validate=strict --filename -";
  await atTheSite("for name in mlops vision training; do kubectl create namespace $name; done");
  expect(await atTheSite(apply, objects)).toMatch(/httproute[^]*job\.batch\/train/);
  await expect(atTheSite(apply, objects.replace("restartPolicy", "restartPolcy"))).rejects.toThrow(/restartPolcy/);
});

/** With this machine's Node and Pulumi, and the walk's state. */
function pulumiIn(cwd, ...args) {
  for (const name of [STACK_FILE, "gpuplane.north.lock.json", "known_hosts"]) cpSync(join(site, name), join(cwd, name));
  const env = { PULUMI_BACKEND_URL: BACKEND, PULUMI_STACK: "north", PULUMI_CONFIG_PASSPHRASE: "north" };
  return succeeding(["pulumi", ...args, "--diff", "--non-interactive", "--color=never"], { cwd, env });
}

step("a site that has gpuplane from git finds that stack unchanged, and repairs a drift", async () => {
  const keeper = installFrom("git", top);
  runIn(keeper, COMMAND, "init", "--from", join(site, STACK_FILE));
  await pulumiIn(keeper, "preview", "--expect-no-changes");

  const mentions = async () => (await sshOk("gpu1", "cat /etc/hosts")).includes("k8s-api");
  await sshOk("gpu1", 'kept=$(grep -v k8s-api /etc/hosts) && echo "$kept" >/etc/hosts');
  expect(await mentions()).toBe(false);
  await pulumiIn(keeper, "up", "--yes", "--skip-preview");
  expect(await mentions()).toBe(true);
});

step("a checkout finds it unchanged too", () => pulumiIn(spareStack.project, "preview", "--expect-no-changes"));
