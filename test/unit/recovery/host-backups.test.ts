import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { publicHalfOf } from "../../../components/backup-key";
import { openBackup, sealBackup } from "../../../hosts/recovery/archive";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost, IMPATIENT, noted } from "../../support/bash";
import { collect, hostArchive, OURS, sha256, streamOf } from "./fixtures";

const pemOf = ({ privateKey }) => privateKey.export({ format: "pem", type: "pkcs8" });
const [KEY, OTHER, SHORT] = [2048, 2048, 1024].map((bits) =>
  pemOf(generateKeyPairSync("rsa", { modulusLength: bits })),
);
const BACKUPS = "/var/lib/gpuplane/backups";
const NAME = "timer-20270101T000000Z.tar.gz";
const FILE = `${BACKUPS}/${NAME}`;
const real = (...names) => Object.fromEntries(names.map((name) => [name, `PATH=/usr/bin:/bin exec ${name} "$@"`]));
const open = (data, keys, size?) =>
  openBackup({ name: "it", open: () => streamOf(data, size), passphrase: async () => "right", keys: async () => keys });

function hostWithPlainBackup() {
  const host = new FakeHost({ "/etc/kubernetes/pki/backup.pub": publicHalfOf(KEY), [FILE]: "" });
  writeFileSync(host.path(FILE), hostArchive());
  utimesSync(host.path(FILE), 1000, 1000);
  return host.stub(real("openssl", "find", "df", "sh", "ls"));
}

describe("a plain backup that a host encrypts", () => {
  let host, encrypted;
  beforeAll(async () => {
    host = hostWithPlainBackup();
    await host.run("encrypt_plain_backups; encrypt_plain_backups", { sources: withNeeds("recovery/snapshot") });
    encrypted = readFileSync(host.path(FILE));
  });

  test("keeps its name and time, and opens with its key however it arrives", async () => {
    expect(readdirSync(host.path(BACKUPS))).toEqual([NAME]);
    expect(statSync(host.path(FILE))).toMatchObject({ mtimeMs: 1_000_000, mode: 0o100600 });
    const backup = await open(encrypted, ["no key", OTHER, KEY], 211);
    expect(backup.clusterId).toBe(OURS);
    expect(sha256(await collect(backup.readSnapshot()))).toBe(backup.snapshot.sha256);
  });

  test("is refused without its key, and when it is damaged or newer", async () => {
    await expect(open(encrypted, [])).rejects.toThrow(/backup-key.*no backupKey was found/);
    await expect(open(encrypted, [OTHER])).rejects.toThrow(/backup-key.*backupKey is another/);
    const altered = Buffer.from(encrypted);
    altered[5000] ^= 1;
    for (const data of [altered, encrypted.subarray(0, -1), encrypted.subarray(0, 100)])
      await expect(open(data, [KEY])).rejects.toThrow("[backup-unreadable]");
    await expect(open(Buffer.from("gpuplane-backup 2 other\n"), [KEY])).rejects.toThrow("a newer gpuplane");
  });

  test("is copied only whole, and then the oldest copies go", async () => {
    const older = ["timer-20250101T000000Z.tar.gz", "timer-20260101T000000Z.tar.gz"];
    const copy = (filter) => `${IMPATIENT}\n${noted("explain_pods")}
      kube() { case "$*" in *exec*) ${filter} | sh -c "$9" sh "$ROOT/there" "\${@:12}" ;; *phase*) echo Running ;; esac; }
      copy_backup "$ROOT${FILE}" 2 worker`;
    const options = { sources: withNeeds("recovery/copy"), parameters: { COPIER_MANIFEST: "" } };
    for (const name of older) host.write(`/there/${name}`, "");
    expect(await host.failure(copy("head -c 100"), options)).toContain("arrive whole");
    expect(readdirSync(host.path("/there"))).toEqual(older);
    await host.run(copy("cat"), options);
    expect(readdirSync(host.path("/there"))).toEqual([older[1], NAME]);
    expect(await hostWithPlainBackup().failure(copy("cat"), options)).toContain("is not encrypted");
  });
});

test("a backup off the cluster carries the key", async () => {
  const sealed = await collect(sealBackup(streamOf(hostArchive()), { backupKey: KEY }, "right"));
  expect(await open(sealed, [])).toMatchObject({ backupKey: KEY });
});

test("a supplied key must be a private RSA key that is long enough", () => {
  for (const pem of ["text", SHORT, publicHalfOf(KEY), pemOf(generateKeyPairSync("ed25519"))])
    expect(() => publicHalfOf(pem)).toThrow("backupKey must be");
});

test.each([
  [700, 1000],
  [900, 1800],
])("restored data of %d bytes leaves a quota of 1000 at %d", async (size, quota) => {
  const manifest = "/etc/kubernetes/manifests/etcd.yaml";
  const host = new FakeHost({ [manifest]: "    - etcd\n    - --quota-backend-bytes=1000\n", "/db": "x".repeat(size) });
  await host.run('raise_quota_for "$ROOT/db"', { sources: withNeeds("recovery/quota") });
  expect(host.read(manifest)).toBe(`    - etcd\n    - --quota-backend-bytes=${quota}\n`);
});

describe("the backup's timer", () => {
  async function run(failures, members) {
    const host = new FakeHost({ "/tries": "" }).stub({ ctr: "" });
    const script = `${noted("encrypt_plain_backups", "copy_backup")}
      take_snapshot() {
        echo -n x >>"$ROOT/tries"
        SNAPSHOT=$(<"$ROOT/tries")
        ((\${#SNAPSHOT} > ${failures}))
        echo "saved $SNAPSHOT" >>"$ROOT/calls"
      }
      etcdctl() { printf '%s\\n' ${members}; }; node_for_copies() { echo worker; }
      step_main`;
    const sources = withNeeds("recovery/scheduled-backup");
    const { status } = await host.step(script, { sources, parameters: { KEEP: 2 } });
    return [status, host.calls(/^(?!encrypt)./)];
  }

  test.each([
    ["copies the backup of a cluster's only member", 0, "cp1", [0, ["saved x", "copy_backup x 2 worker"]]],
    ["copies none where there are more", 0, "cp1 cp2", [0, ["saved x"]]],
    ["tries again once containerd answers", 1, "cp1", [0, ["ctr version", "saved xx", "copy_backup xx 2 worker"]]],
    ["fails with its second try", 2, "cp1", [1, ["ctr version"]]],
  ])("%s", async (_, failures, members, expected) => expect(await run(failures, members)).toEqual(expected));
});
