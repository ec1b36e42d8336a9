import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually, exec, execOk, paths, restoreStackFile, topology } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { gatewayAccess, httpsGet } from "../../../sandbox/verify/gateway";
import { deletePod, expectResolved, get, names } from "../support/cluster";
import {
  editStack,
  ensureCluster,
  expectEmptyPreview,
  failingPreview,
  failingUp,
  TRANSCRIPT,
  up,
} from "../support/pulumi";
import { story } from "../support/story";

const SHARE = join(paths.sharedFolder, "e2e");
const ODD = `a "b" 'c' $(d) $$e`;
const HELLO = `hello.${topology.gateway.domain}`;

const SMALL = {
  image: "docker.io/sandbox/debian-sshd:13",
  cpu: 1,
  cpuRequest: 0.01,
  memory: "256Mi",
  readySeconds: 120,
};
const alice = () => ({
  ...SMALL,
  name: "alice",
  gpu: { memoryMiB: 8192, model: "b300" },
  env: { ODD },
  ephemeralStorage: "100Mi",
  ssh: { authorizedKeys: [readFileSync(`${paths.sshPrivateKey}.pub`, "utf8")], address: topology.loadBalancer.stop },
});
const BOB = {
  ...SMALL,
  name: "bob",
  namespace: "hello",
  ephemeralStorage: "100Mi",
  volume: { deleteOnRemoval: true },
  ssh: { user: "bob", password: true, service: "NodePort", port: 30222 },
};

const step = story();
const folder = mkdtempSync(join(tmpdir(), "gpuplane-workspaces-"));
let outputs;

const readOutputs = async () =>
  (outputs = JSON.parse(await execOk(["pulumi", "stack", "output", "--json", "--show-secrets"])));

/** The output's own command, kept from this machine's SSH settings. */
function sshOf(name, ...options) {
  const [program, ...rest] = outputs.workspaces[name].ssh.split(" ");
  const settings = [`UserKnownHostsFile=${folder}/known_hosts`, "IdentityAgent=none", "ConnectTimeout=5", ...options];
  return [program, "-F", "/dev/null", ...settings.flatMap((setting) => ["-o", setting]), ...rest];
}

const BY_KEY = ["BatchMode=yes", "IdentitiesOnly=yes", `IdentityFile=${paths.sshPrivateKey}`];
const asAlice = (command, checking = "yes") =>
  eventually("alice's login", 60, () =>
    execOk([...sshOf("alice", ...BY_KEY, `StrictHostKeyChecking=${checking}`), command]),
  );

function asBob(password, command) {
  writeFileSync(join(folder, "password"), password, { mode: 0o600 });
  writeFileSync(join(folder, "askpass"), `#!/bin/sh\ncat ${folder}/password\n`, { mode: 0o700 });
  const ssh = sshOf("bob", "PubkeyAuthentication=no", "NumberOfPasswordPrompts=1", "StrictHostKeyChecking=accept-new");
  return exec(["env", `SSH_ASKPASS=${folder}/askpass`, "SSH_ASKPASS_REQUIRE=force", ...ssh, command]);
}

beforeAll(ensureCluster);
afterAll(async () => {
  await restoreStackFile();
  rmSync(folder, { recursive: true });
});

step("a slice in whole mode, and more cards than any node has, are refused at preview", async () => {
  editStack((config) => {
    config.storage = { nfs: { server: "192.0.2.60", share: "/e2e", reclaimPolicy: "Delete" } };
  });
  for (const [mode, gpu, message] of [
    ["whole", { memoryMiB: 8192 }, /workspaces\[0\]\.gpu: this asks for a slice/],
    ["hami", { count: 64, memoryMiB: 8192 }, /\[workspace-fit\].* has \d+ cards/],
  ]) {
    const undo = editStack((config) => {
      config.gpu = { ...config.gpu, mode };
      config.workspaces = [{ ...alice(), gpu }];
    });
    const { messages } = await failingPreview().finally(undo);
    expect(messages).toMatch(message);
  }
});

step("one up brings storage, an add-on, routes and two workspaces", async () => {
  editStack((config) => {
    config.workspaces = [alice(), BOB];
    config.addons = [
      {
        name: "hello",
        version: "0.1.0",
        after: ["certManager"],
        images: ["busybox:1.37.0"],
        values: { message: "Hello from an add-on" },
      },
    ];
    config.routes = [
      { name: "hello", namespace: "hello", service: "hello", port: 80 },
      { name: "rpc", namespace: "hello", service: "later", port: 8001, protocol: "grpc" },
    ];
  });
  expect((await up()).messages).toMatch(/workspace-cuda13.*alice/);
  await readOutputs();
  expect(outputs.workspaces.alice.ssh).toBe(`ssh root@${topology.loadBalancer.stop}`);
  await expectEmptyPreview();
});

const policies = async () =>
  (await get("persistentvolumes")).items.map(({ spec }) => spec.persistentVolumeReclaimPolicy);

step("the default policy, Retain, reaches the volumes that exist", async () => {
  expect(await policies()).toEqual(["Delete", "Delete"]);
  editStack((config) => delete config.storage.nfs.reclaimPolicy);
  await up();
  expect(await policies()).toEqual(["Retain", "Retain"]);
});

step("a key logs in, to the pod's environment", async () => {
  const command = `echo kept | tee ~/note >/workspace/file; printf '%s\n' "$NVIDIA_VISIBLE_DEVICES" "$ODD" "$PATH"`;
  const seen = await asAlice(command, "accept-new");
  expect(seen.trim().split("\n")).toEqual([expect.stringMatching(/^GPU-/), ODD, "/opt/conda/bin:/usr/bin"]);
  expect(await asAlice("bash -lc 'echo $PATH'")).toMatch(/^\/opt\/conda\/bin:/);
});

step("the password logs in, and is in no manifest, log or plain state", async () => {
  const { bob: password } = outputs.workspacePasswords;
  await eventually("bob's login", 60, async () => {
    expect(await asBob(password, "touch /workspace/file ~/note && pwd")).toMatchObject({
      status: 0,
      stdout: "/workspace/home/bob\n",
    });
  });
  expect((await asBob("wrong", "true")).stderr).toContain("Permission denied");
  const places = [
    await kubectl(["get", "statefulsets,pods,configmaps", "--namespace=hello", "--output=json"]),
    await kubectl(["logs", "--namespace=hello", "ws-bob-0"]),
    ...[TRANSCRIPT, paths.checkpoint].map((file) => readFileSync(file, "utf8")),
  ].join("");
  expect([password, btoa(password)].filter((secret) => places.includes(secret))).toHaveLength(0);
});

step("the add-on answers over TLS through its route, and pods resolve the domain's names", async () => {
  const access = await gatewayAccess();
  expect(outputs.routes.hello).toBe(`https://${HELLO}`);
  expect(await eventually(HELLO, 60, () => httpsGet(HELLO, access))).toBe("Hello from an add-on\n");
  expect(await names("crds")).toContain("greetings.hello.test");
  await expectResolved(HELLO, access.address);
  await expectResolved(`from-a-team.${topology.gateway.domain}`, access.address);
  await deletePod("resolver");
});

step("status shows storage, the add-on and the workspaces, and names what is missing", async () => {
  const status = () => exec(["gpuplane", "status", "--stack", "sandbox"]);
  const { stdout } = await status();
  expect(stdout).toMatch(/^Add-ons +1 ok\nWorkspaces +2 ok$/m);
  expect(stdout).toMatch(/storage \S+ +ok/);

  const image = (name) => kubectl(["set", "image", "--namespace=hello", "deployment/hello", `*=${name}`]);
  const [{ image: own }] = (await get("deployment/hello", "--namespace=hello")).spec.template.spec.containers;
  await image("docker.io/sandbox/absent:1");
  await eventually("the add-on's fault", 60, async () =>
    expect(await status()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(
        /FAILING: hello\n[^]*FIRST CAUSE \[add-on\] .*hello\/hello-.* cannot pull its image/,
      ),
    }),
  ).finally(() => image(own));
});

step("the file, the home folder and the host key survive a pod restart", async () => {
  const uid = async () => (await get("pod/ws-alice-0", "--namespace=ws-alice")).metadata.uid;
  const before = await uid();
  await kubectl(["delete", "pod/ws-alice-0", "--namespace=ws-alice"]);
  expect(await asAlice("cat /workspace/file note")).toBe("kept\nkept\n");
  expect(await uid()).not.toBe(before);
});

step("a workspace that has to wait for room is a warning, and one with a bad image an error", async () => {
  const carol = { ...BOB, name: "carol", volume: { enabled: false }, ssh: { password: true, service: "NodePort" } };
  const withCarol = (more) => editStack((config) => (config.workspaces = [alice(), BOB, { ...carol, ...more }]));
  withCarol({ image: "docker.io/sandbox/absent:1" });
  expect((await failingPreview()).messages).toContain("refused [mirror-image]");
  editStack((config) => config.checks.waive.push("mirror-image"));
  expect((await failingUp()).output).toMatch(/ws-carol-0 does not start[^]*events of ws-carol-0/);
  editStack((config) => (config.cluster.endSessions = ["carol"]));
  withCarol({ devices: { "example.com/card": 1 } });
  expect((await up()).messages).toMatch(/There is no room for this workspace.*Insufficient example\.com\/card/);
});

step("removal needs consent, keeps the files, and leaves a shared namespace alone", async () => {
  const { spec } = (await get("persistentvolumes")).items.find((each) => each.spec.claimRef.name === "ws-bob");
  const [, bobs] = /\/e2e\/([^/]+_192\.0\.2\.100\/hello\/ws-bob_pvc-.*)/.exec(spec.hostPath.path);
  editStack((config) => delete config.workspaces);
  expect((await failingPreview()).messages).toContain("cluster.endSessions");
  editStack((config) => (config.cluster.endSessions = ["alice", "bob", "carol"]));
  await up();
  expect(await names("statefulsets,services,persistentvolumeclaims", "--namespace=ws-alice")).toEqual(["ws-alice"]);
  await eventually("bob's claim to go", 60, async () =>
    expect(await names("deployments,persistentvolumeclaims", "--namespace=hello")).toEqual(["hello"]),
  );
  expect(existsSync(join(SHARE, bobs, "file"))).toBe(true);
});

step("a workspace that returns has its file and its host key", async () => {
  editStack((config) => (config.workspaces = [alice()]));
  await up();
  await readOutputs();
  expect(await asAlice("cat /workspace/file")).toBe("kept\n");
});

step("everything goes again", async () => {
  editStack((config) => delete config.workspaces);
  await up();
  await kubectl(["delete", "namespace", "ws-alice"]);
  await kubectl(["delete", "persistentvolumes", "--all"]);
  await restoreStackFile();
  await up();
  expect([...(await names("storageclasses")), ...(await names("deployments", "--namespace=hello"))]).toEqual([]);
  await kubectl(["delete", "namespace/hello", "crd/greetings.hello.test", "--wait=false"]);
  rmSync(SHARE, { recursive: true });
});
