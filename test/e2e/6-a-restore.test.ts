import { readFileSync } from "node:fs";
import { exec, execOk, paths, sshOk } from "../../sandbox/api";
import { verifyEtcd, verifyNodes } from "../../sandbox/verify";
import { names } from "./support/cluster";
import { setSpaceAlarm } from "./support/etcd";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, start, up } from "./support/pulumi";
import { story } from "./support/story";

const step = story();
const EDIT = "after-backup";
let backup, undoEdit;

const route = (name) => ({ name, namespace: "default", service: name, port: 80 });
const restore = (...flags) => ["gpuplane", "restore", backup, "--stack", "sandbox", ...flags];

async function edits() {
  const values = await execOk(["helm", "get", "values", "cert-manager", "--namespace=cert-manager"]);
  return { value: values.includes(EDIT), route: (await names("httproutes", "--all-namespaces")).includes(EDIT) };
}

beforeAll(ensureCluster);

step("the timer takes an encrypted backup of a full etcd, and says that it is full", async () => {
  undoEdit = editStack((config) => (config.routes = [route("before-backup")]));
  await up();
  await setSpaceAlarm("ACTIVATE");
  const log = await sshOk(
    "cp1",
    "systemctl start gpuplane-backup.service && cat /var/log/gpuplane/scheduled-backup.log",
  ).finally(() => setSpaceAlarm("DEACTIVATE"));
  expect(log).toContain("NOSPACE alarm is up");
  const path = /^saved (.*)/m.exec(log)![1];
  expect(await sshOk("cp1", `head -n 1 ${path}`)).toMatch(/^gpuplane-backup 1 \w{64}\n$/);
  backup = `cp1:${path}`;
});

step("without the stack's key, a restore is refused", async () => {
  const env = {
    PULUMI_CONFIG_PASSPHRASE: "wrong",
    GPUPLANE_SSH_PRIVATE_KEY: readFileSync(paths.sshPrivateKey, "utf8"),
  };
  const { stderr, status } = await exec(restore("--dry-run"), { env });
  expect(stderr).toMatch(/Nothing was changed[^]*backup-key.*no backupKey was found/);
  expect(status).toBe(1);
});

step("the stack gets a chart value, and one route in the place of another", async () => {
  editStack((config) => {
    config.certManager = { ...config.certManager, values: { podAnnotations: { changed: EDIT } } };
    config.routes = [route(EDIT)];
  });
  await up();
  expect(await edits()).toEqual({ value: true, route: true });
});

step("a restore in place takes both back, and leaves no alarm", async () => {
  expect(await execOk(restore("--confirm", "sandbox"))).toContain("pulumi up --refresh");
  await Promise.all([verifyNodes(), verifyEtcd()]);
  expect(await edits()).toEqual({ value: false, route: false });
});

step("the route that came back is named, with the way to remove it", async () => {
  const { messages } = await failingPreview();
  const [, removal] = /\[stray-objects\].*HTTPRoute default\/before-backup[^]*?run `(.*?)`/.exec(messages)!;
  await execOk(removal!.split(" "));
});

step("a refresh brings both back, and the next preview is empty", async () => {
  const { ok, output } = await start("up", "--yes", "--skip-preview", "--refresh").finished;
  expect(ok ? "" : output.slice(-4000)).toBe("");
  expect(await edits()).toEqual({ value: true, route: true });
  await expectEmptyPreview();
});

step("undoing the edit takes both away", async () => {
  undoEdit();
  await up();
  expect(await edits()).toEqual({ value: false, route: false });
});
