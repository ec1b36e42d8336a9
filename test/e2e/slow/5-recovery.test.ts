import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  createEmptyStack,
  eventually,
  exec,
  execOk,
  paths,
  poweroff,
  reboot,
  reinstall,
  reset,
  spawn,
  ssh,
  sshOk,
} from "../../../sandbox/api";
import { kubectl, stackOutput, verifyEtcd, verifyGateway, verifyNodes } from "../../../sandbox/verify";
import { apply, disturbances, get, names, NODES, onEach, sampling } from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, setSecret, start, up } from "../support/pulumi";
import { story } from "../support/story";
import { startWriter } from "../support/writer";

const step = story();
const PLANES = ["cp1", "cp2", "cp3"];
const BACKUPS = "/var/lib/gpuplane/backups";
const CONFIRM = ["--confirm", "sandbox"];
const SECRET = "written before the backup";
// In the sandbox's own folder, so that E2E_FROM finds the backup of an earlier run.
const folder = join(dirname(paths.keys), "recovery");
const FILE = join(folder, "backup.age");
let writer, backedUpAt;

const command = (...args) => ["gpuplane", ...args, "--stack", "sandbox"];
const withPassphrase = (passphrase = "correct horse") => ({ env: { GPUPLANE_BACKUP_PASSPHRASE: passphrase } });
const gpuplane = (...args) => execOk(command(...args), withPassphrase());
const revision = async () =>
  Number(JSON.parse(await kubectl(["get", "--raw", "/api/v1/namespaces"])).metadata.resourceVersion);
const timerBackups = async () => (await sshOk("cp1", `ls ${BACKUPS} | grep ^timer`)).trim().split("\n");
const releaseValues = () => execOk(["helm", "get", "values", "cert-manager", "--namespace=cert-manager"]);
const apiAnswers = async (node) =>
  (await ssh(node, "kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s get namespaces")).status === 0;

async function state(nodes) {
  const files = await onEach(
    `find /etc/kubernetes -type f -exec sha256sum {} + | sort; ls /var/lib/gpuplane; ls -di /var/lib/etcd/* 2>/dev/null || true`,
    nodes,
  );
  return { files, services: await disturbances(nodes) };
}

async function expectRefusal(args, pattern, { nodes = NODES, passphrase = undefined as string | undefined } = {}) {
  const before = await state(nodes);
  const { status, stderr } = await exec(command(...args), withPassphrase(passphrase));
  expect(stderr).toContain("Nothing was changed.");
  expect(stderr).toMatch(pattern);
  expect(status).toBe(1);
  expect(await state(nodes)).toEqual(before);
}

/** Calls `take` while a client writes, and changes the cluster afterwards. */
async function backUp(take) {
  await writer?.kill();
  await kubectl(["delete", "configmap", "after-backup", "--ignore-not-found"]);
  await apply(
    { apiVersion: "v1", kind: "Secret", metadata: { name: "before-backup" }, stringData: { value: SECRET } },
    { apiVersion: "v1", kind: "Node", metadata: { name: "departed" } },
  );
  await sshOk("cp1", "kubeadm token create --ttl 2h");
  writer = await startWriter();
  for (let round = 0; round < 10; round++) await writer.nextWrite();
  backedUpAt = Date.now();
  await take();
  await kubectl(["delete", "node", "departed"]);
  await kubectl(["create", "configmap", "after-backup"]);
}

async function expectRestored() {
  await writer.nextWrite();
  process.stderr.write(`  all ${await writer.expectPresent(backedUpAt)} writes before the backup are there\n`);
  expect(Buffer.from((await get("secret/before-backup")).data.value, "base64").toString()).toBe(SECRET);
  expect(await names("configmaps")).not.toContain("after-backup");
  expect(
    await names("secrets", "--namespace=kube-system", "--field-selector=type=bootstrap.kubernetes.io/token"),
  ).toEqual([]);
  await Promise.all([verifyNodes(), verifyEtcd()]);
  await writer.kill();
}

beforeAll(ensureCluster);
afterAll(async () => {
  await writer?.kill();
  if (process.env.E2E_KEEP !== "1") await reset();
});

step("a backup is taken from a cluster that is being written to", async () => {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  await backUp(async () => {
    const { stdout, stderr } = await exec(command("backup", "--out", FILE), withPassphrase());
    expect(stdout + stderr).toContain("Wrote and verified");
    expect(stderr).not.toContain("warning");
  });
  expect(Object.values(await onEach(`ls ${BACKUPS}`, PLANES)).join()).not.toContain("manual");
  expect(statSync(FILE).mode & 0o777).toBe(0o600);
  const written = readFileSync(FILE);
  const again = await exec(command("backup", "--out", FILE), withPassphrase());
  expect(again.stderr).toContain("exists, and is left as it is");
  expect(readFileSync(FILE).equals(written)).toBe(true);
});

step("restore and reset refuse what they should, and change nothing", async () => {
  await expectRefusal(["restore", FILE], /recovery-unconfirmed.*no terminal/);
  await expectRefusal(["reset", "--confirm", "production"], /recovery-unconfirmed.*not "production"/);
  await expectRefusal(["restore", FILE, ...CONFIRM], /backup-passphrase/, { passphrase: "wrong" });
  writeFileSync(join(folder, "cut.age"), readFileSync(FILE).subarray(0, -100));
  await expectRefusal(["restore", join(folder, "cut.age"), ...CONFIRM], /backup-unreadable.*cut short/);

  // As docs/recovery.md opens one, with openssl alone.
  await sshOk(
    "cp1",
    `set -e; cd "$(mktemp -d)"; cat >key.pem; f=$(ls ${BACKUPS}/timer-* | tail -n 1)
     sed -n 2p $f | base64 -d | openssl pkeyutl -decrypt -inkey key.pem -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256 >secret
     tail -n +3 $f | openssl enc -d -aes-256-ctr -pbkdf2 -pass file:secret | tar -xz; rm key.pem secret
     cp pki/front-proxy-ca.crt pki/ca.crt; sha256sum $(cut -c 67- SHA256SUMS) >sums; mv sums SHA256SUMS; tar -czf /root/other.tar.gz *`,
    { stdin: await execOk(["pulumi", "stack", "output", "backupKey", "--show-secrets"]) },
  );
  await expectRefusal(["restore", "cp1:/root/other.tar.gz", ...CONFIRM], /restore-other-cluster/);
});

step("a control plane out of reach stops a restore, and so does a stranger's node at its address", async () => {
  await poweroff("cp3");
  await expectRefusal(["restore", FILE, ...CONFIRM], /restore-member-at-large\] on cp3[^]*state: lost/, {
    nodes: ["cp1", "cp2"],
  });
  await reinstall("cp3");
  await sshOk("cp3", "mkdir -p /etc/kubernetes/pki; echo theirs | tee /etc/kubernetes/{kubelet.conf,pki/ca.crt}");
  for (const args of [["restore", FILE], ["reset"]]) {
    await expectRefusal([...args, ...CONFIRM], /recovery-foreign-host\] on cp3/, { nodes: ["cp1", "cp2", "gpu1"] });
  }
  expect(await sshOk("cp3", "cat /etc/kubernetes/pki/ca.crt")).toBe("theirs\n");
});

step("all three control planes are reinstalled, and restored without the state, with every write", async () => {
  await reinstall(...PLANES);
  const env = {
    ...withPassphrase().env,
    PULUMI_BACKEND_URL: `file://${folder}`,
    GPUPLANE_SSH_PRIVATE_KEY: readFileSync(paths.sshPrivateKey, "utf8"),
  };
  expect(await execOk(command("restore", FILE, ...CONFIRM), { env })).toMatch(
    /gpuplane root-ca .* --stack 'sandbox' --out/,
  );
  expect(await sshOk("cp2", `head -qn 1 ${BACKUPS}/timer-*`)).toMatch(/^gpuplane-backup 1 /);
  await expectRestored();
});

async function served() {
  const script =
    "for port in 6443 2379; do openssl s_client -connect 127.0.0.1:$port </dev/null 2>/dev/null | openssl x509 -noout -serial; done";
  return Object.values(await onEach(script, PLANES))
    .join("\n")
    .split("\n");
}

step("three timers that fire at once renew one control plane at a time", async () => {
  const before = await served();
  await onEach(readFileSync(join(__dirname, "../support/shorten-certificate.sh"), "utf8"), PLANES);
  const listens = "ss --no-header --listening --tcp 'sport = :6443' | wc -l";
  const down: string[][] = [];
  await sampling(onEach("systemctl start gpuplane-renew.service", PLANES), async () => {
    const listening = await onEach(listens, PLANES);
    down.push(PLANES.filter((node) => listening[node] === "0"));
  });
  expect(down.filter((nodes) => nodes.length > 1)).toEqual([]);
  expect(new Set(down.flat())).toEqual(new Set(PLANES));
  expect(new Set([...before, ...(await served())]).size).toBe(12);
  const renewed = await disturbances(PLANES);
  await onEach("systemctl start gpuplane-renew.service", PLANES);
  expect(await disturbances(PLANES)).toEqual(renewed);
});

step("certificates are renewed: expired ones on two control planes and a worker, and valid ones", async () => {
  // Or a timer might get there first. The next `up` puts them back.
  await onEach("systemctl disable --now --no-reload gpuplane-renew.timer", PLANES);
  const before = await served();
  writer = await startWriter("cp3");
  const script = readFileSync(join(__dirname, "../support/expire-certificates.sh"), "utf8");
  const stdin = await sshOk("cp1", "cat /etc/kubernetes/pki/ca.key");
  await Promise.all(["cp1", "cp2", "gpu1"].map((node) => sshOk(node, script, { stdin })));
  // After a reboot nothing runs on cp1, not even kubelet. cp2 serves its expired certificates.
  await Promise.all([reboot("cp1"), sshOk("gpu1", "systemctl restart kubelet")]);
  expect(await apiAnswers("cp2")).toBe(false);
  const listed = await exec(command("certs"));
  expect(listed.stdout).toMatch(
    /cp1 +admin.conf .*EXPIRED[^]*cp2 +served-apiserver .*EXPIRED[^]*gpu1 +kubelet-client .*EXPIRED/,
  );
  expect(listed.status).toBe(1);

  expect(await gpuplane("certs", "renew")).not.toContain("EXPIRED");
  expect(new Set([...before, ...(await served())]).size).toBe(12);
  await writer.finish();
  await Promise.all([verifyNodes(), verifyEtcd()]);
});

step(
  "the old state takes the restored cluster back; the timer fires, and keeps only the newest of its own",
  async () => {
    const before = await timerBackups();
    await sshOk("cp1", `touch ${BACKUPS}/timer-2020010{1,2}T000000Z.tar.gz`);
    editStack((config) => (config.backup = { intervalMinutes: 1, keep: 2 }));
    await up();
    await expectEmptyPreview();
    await verifyGateway();
    await eventually("the timer to fire", 120, async () => {
      const now = await timerBackups();
      expect(now).toHaveLength(2);
      expect(now[1] > before.at(-1)!).toBe(true);
      expect(now[0] >= before.at(-1)!).toBe(true);
    });
    expect(await sshOk("cp1", `stat -c %a ${BACKUPS} ${BACKUPS}/${(await timerBackups())[1]}`)).toBe("700\n600\n");
  },
);

step(
  "without a quorum, the timer's backup restores a survivor, a wiped and a reinstalled host, on the second try",
  async () => {
    await backUp(() => sshOk("cp1", "systemctl stop gpuplane-backup.timer; systemctl restart gpuplane-backup.service"));
    editStack((config) => {
      config.backup = { enabled: false };
      config.certManager = { values: { podAnnotations: { changed: "after-backup" } } };
    });
    await up();
    expect(await sshOk("cp2", "ls /etc/systemd/system; systemctl list-timers --all")).not.toContain("gpuplane-backup");
    const onHost = JSON.parse(await gpuplane("backups", "--json")).find(({ name }) => name.startsWith("cp1:")).name;
    const lastRevision = await revision();
    await reinstall("cp3");
    await sshOk(
      "cp2",
      "systemctl stop kubelet; crictl stop $(crictl ps --quiet --name '^etcd$'); rm -r /var/lib/etcd/member",
    );
    await eventually("the API to fail", 60, async () => expect(await apiAnswers("cp1")).toBe(false));

    const first = spawn(command("restore", onHost, ...CONFIRM));
    await eventually("the restore to stop the control planes", 400, async () =>
      expect(first.output()).toContain("Starting them"),
    );
    first.kill();
    await first.result;
    expect((await failingPreview()).messages).toContain("a restore has begun here and not ended");

    expect(await gpuplane("restore", onHost, ...CONFIRM)).toContain("pulumi up --refresh");
    await expectRestored();
    expect(await revision()).toBeGreaterThan(lastRevision);
    const stale = await exec([
      "kubectl",
      "get",
      "--raw",
      `/api/v1/namespaces?resourceVersion=${lastRevision}&resourceVersionMatch=Exact`,
    ]);
    expect(stale.stderr).toMatch(/Expired|too old/);
    expect(await sshOk("cp1", "ls /var/lib/gpuplane/set-aside/*-restore/etcd/member/snap")).toContain("db");
  },
);

step("a refresh brings back the release that changed after the backup", async () => {
  expect(await releaseValues()).not.toContain("after-backup");
  const { ok, output } = await start("up", "--yes", "--skip-preview", "--refresh").finished;
  expect(ok ? "" : output.slice(-4000)).toBe("");
  expect(await releaseValues()).toContain("after-backup");
  await expectEmptyPreview();
});

step("a new stack takes the restored cluster over, with the root CA from the backup", async () => {
  const root = await stackOutput("rootCaCertificate");
  await createEmptyStack();
  await gpuplane("root-ca", FILE, "--out", join(folder, "root"));
  for (const key of ["rootCaCertificate", "rootCaKey", "backupKey"]) {
    await setSecret(key, readFileSync(join(folder, "root", `${key}.pem`), "utf8"));
  }
  await up();
  await expectEmptyPreview();
  expect(await stackOutput("rootCaCertificate")).toBe(root);
  const [{ name }] = JSON.parse(await gpuplane("backups", "--json"));
  expect(await gpuplane("restore", name, "--dry-run")).toContain("Nothing stands in the way");
});

step("reset leaves clean hosts, without the state, and with their GPU drivers", async () => {
  await createEmptyStack();
  const gpus = await onEach("nvidia-smi -L", ["gpu1", "gpu2"]);
  await gpuplane("reset", ...CONFIRM);
  const left = await onEach(
    "find /etc/kubernetes /var/lib/etcd /usr/local/bin/kubelet -type f 2>/dev/null; pgrep -l 'kube|etcd'; ip address | grep 192.0.2.100 || true",
  );
  expect(left).toEqual(Object.fromEntries(NODES.map((node) => [node, ""])));
  expect(await onEach("nvidia-smi -L", ["gpu1", "gpu2"])).toEqual(gpus);
  expect(await gpuplane("backups")).toContain("set-aside");
  expect(await gpuplane("reset", ...CONFIRM)).toContain("Nothing was changed.");
});
