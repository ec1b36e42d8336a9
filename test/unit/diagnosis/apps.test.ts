import { parseReleases } from "../../../cli/diagnosis/observe/cluster";
import { screen } from "../../../cli/status";
import { summarize } from "../../../cli/status/summary";
import { siteWith } from "../../support/sites";
import * as c from "./cluster";

const workspace = (name) => ({ name, image: "docker.io/team/sshd:1", ssh: { password: true } });
const SITE = siteWith({
  storage: { nfs: { server: "192.168.222.60", share: "/k8s" } },
  addons: [{ name: "hello", version: "1.0.0" }],
  workspaces: [workspace("alice"), workspace("bob")],
});

function withApps() {
  const snapshot = c.healthy(SITE);
  const { workloads, pods, releases } = snapshot.cluster;
  const add = (kind, name, replicas, annotations = {}) => {
    const labels = { app: name };
    const metadata = { name, namespace: name, labels, annotations };
    workloads.push({ kind, metadata, spec: { replicas, selector: { matchLabels: labels } } });
    if (replicas) pods.push({ ...c.pod("", "gpu-h200"), metadata: { ...metadata, name: `${name}-0` } });
  };
  add("Deployment", "hello", 1, { "meta.helm.sh/release-name": "hello", "meta.helm.sh/release-namespace": "hello" });
  add("StatefulSet", "ws-alice", 1);
  add("StatefulSet", "ws-bob", 0);
  releases["hello/hello"] = "deployed";
  return snapshot;
}

const shown = (snapshot) => screen(summarize(snapshot), c.NOW, false);
const drop = (objects, name) => objects.splice(objects.indexOf(c.find(objects, name)), 1);

test("storage, add-ons and workspaces have rows", () => {
  expect(shown(withApps())).toMatch(/Add-ons +1 ok\nWorkspaces +1 ok; 1 stopped\n[^]*storage +ok[^]*No problem found/);
  expect(shown({ ...withApps(), cluster: undefined })).toMatch(/Add-ons +1 unknown\nWorkspaces +2 unknown/);
  expect(shown(c.healthy())).not.toMatch(/Add-ons|Workspaces|storage/);
});

test.each([
  [(s) => c.crash(s, "hello", "panic"), false, /FAILING: hello[^]*FIRST CAUSE \[add-on\] .*hello-0 crashes/],
  [(s) => drop(s.cluster.pods, "hello"), false, /The Deployment hello\/hello has no pod/],
  [(s) => (s.cluster.releases = {}), false, /The add-on hello is not installed/],
  [(s) => (s.cluster.releases["hello/hello"] = "pending-upgrade"), false, /hello is pending-upgrade/],
  [(s) => (s.cluster.storageClasses = []), false, /storage +FAILING[^]*The StorageClass nfs does not exist/],
  [(s) => c.wait(s, "ws-alice", "ErrImagePull"), true, /FAILING: alice[^]*Warning \[workspace\] .*cannot pull/],
  [(s) => drop(s.cluster.workloads, "ws-bob"), true, /The workspace bob does not exist/],
])("a fault is named, and a workspace's is only a warning: %#", (damage, ok, text) => {
  const snapshot = withApps();
  damage(snapshot);
  expect(shown(snapshot)).toMatch(text);
  expect(summarize(snapshot).ok).toBe(ok);
});

test("a workspace that waits for its volume follows from the NFS driver's fault", () => {
  const snapshot = withApps();
  c.crash(snapshot, "csi-nfs-controller", "panic");
  const status = c.condition("PodScheduled", "False", "pod has unbound immediate PersistentVolumeClaims");
  Object.assign(c.find(snapshot.cluster.pods, "ws-alice"), { spec: {}, status });
  expect(c.causesOf(snapshot)).toMatchObject([
    { subject: "storage", consequences: [expect.stringContaining("ws-alice")] },
  ]);
});

test("a release's status is its last revision's", () => {
  const row = (version, status) =>
    `a   sh.helm.release.v1.b.v${version}   helm.sh/release.v1   1   5m   b   ${version}   ${status}\n`;
  expect(parseReleases(row(10, "failed") + row(9, "deployed"))).toEqual({ "a/b": "failed" });
});
