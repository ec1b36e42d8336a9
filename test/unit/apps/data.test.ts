import { gatewayHosts } from "../../../config/topology";
import { appManifests } from "../../../manifests/apps";
import { workspaceObjects } from "../../../manifests/apps/workspace";
import { inCluster, inStack } from "../../support/facts";
import { labNodes, labSite, siteWith } from "../../support/sites";
import { edited, only, refusals } from "../cluster-checks/check";
import { problemsWith } from "../config/problems";
import { alice, MLFLOW, siteWithAlice, STORAGE, withAlice } from "./sites";

const LOCAL = { local: { path: "/nvme/volumes" } };
const onLocal = (more = {}) => ({ storage: LOCAL, workspaces: [alice(more)] });
const mounting = (...mounts) => withAlice({ mounts });
const bare = (more = {}) => ({ routes: [{ ...MLFLOW, hostname: "192.168.222.200", path: "/ml", ...more }] });
const objectsOf = (site) => workspaceObjects(site.apps.workspaces[0], site.apps.cluster);

test.each([
  [{ storage: { local: { path: "/var/lib" } } }, /overlaps the node's own \/var\/lib\/cni/],
  [{ storage: { local: { path: "/var/lib/kubelet/a" } } }, /overlaps the node's own/],
  [
    { storage: { local: { path: "/nvme" } }, nodes: labNodes({ "gpu-h200": { dataDir: "/nvme" } }) },
    /\/nvme\/containerd/,
  ],
  [{ storage: { ...STORAGE, local: { ...LOCAL.local, className: "nfs" } } }, /storage\.nfs has this name/],
  [{ storage: { ...STORAGE, local: { ...LOCAL.local, defaultClass: true } } }, /only one class can be/],
  [onLocal({ replicas: 2 }), /only one node can mount/],
  [onLocal({ volume: { accessMode: "ReadWriteMany" } }), /a local volume is on one node/],
  [onLocal({ mounts: [{ path: "/data", hostPath: "/nvme" }] }), /holds other pods' files/],
  [mounting({ path: "/data" }), /give one of claim, nfs and hostPath/],
  [mounting({ path: "/data", claim: "a", hostPath: "/a" }), /give one of/],
  [mounting({ path: "/data", hostPath: "/etc/kubernetes" }), /overlaps the node's own \/etc/],
  [mounting({ path: "/data", hostPath: "/srv/../etc" }), /write an absolute path/],
  [mounting({ path: "/data", nfs: "nas:/sets" }), /nothing resolves this name/],
  [mounting({ path: "/usr", claim: "a" }), /would hide files/],
  [mounting({ path: "/workspace", claim: "a" }), /the volume or another mount is there/],
  [mounting({ path: "/a", claim: "a" }, { path: "/a", claim: "b" }), /mounts\[1\]\.path/],
  [bare({ path: null }), /path: missing: the address is everybody's/],
  [bare({ hostname: "192.168.222.201" }), /the Gateway's address is 192\.168\.222\.200/],
  [bare({ protocol: "grpc", path: null }), /gRPC is routed by name/],
])("%j is refused", (stack, message) => {
  expect(problemsWith(stack)).toEqual(only(message));
});

test("a workspace's claim fits the class that the site has", () => {
  expect(objectsOf(siteWith(onLocal())).claim!.spec).toMatchObject({
    storageClassName: "local",
    accessModes: ["ReadWriteOnce"],
  });
  const both = siteWith({ ...onLocal(), storage: { ...STORAGE, ...LOCAL } });
  expect(objectsOf(both).claim!.spec).toMatchObject({ storageClassName: "nfs", accessModes: ["ReadWriteMany"] });
  expect(both.apps.local!.defaultClass).toBe(false);
});

test("adding NFS does not move a workspace off its local volume, and naming the class lets the run pass", () => {
  const claim = { kind: "PersistentVolumeClaim", spec: { storageClassName: "local" } };
  const before = [
    inStack({ objects: { "PersistentVolumeClaim ws-alice/ws-alice": claim } }),
    inCluster({ appliedSettings: siteWith(onLocal()).settings }),
  ];
  const adding = (more) =>
    refusals(edited(siteWith({ ...onLocal(more), storage: { ...STORAGE, ...LOCAL } }), ...before));
  expect(adding({})).toEqual(only(/has the class local, and would now get nfs/));
  expect(adding({ volume: { storageClass: "local" } })).toEqual([]);
});

test("a claim that is mounted twice is one volume, and each mount keeps its own mode", () => {
  const mounts = [
    { path: "/a", claim: "sets", readOnly: true },
    { path: "/b", claim: "sets" },
    { path: "/c", nfs: "192.168.222.60:/sets", readOnly: true },
  ];
  const objects = objectsOf(siteWithAlice({ mounts, imagePullSecrets: ["pull"] }));
  const pod = objects.statefulSet.spec!.template.spec;
  const { volume, claim } = objects.mounts[0]!;
  expect(pod.volumes.slice(-2)).toEqual([
    { name: "mount-0", persistentVolumeClaim: { claimName: "sets" } },
    { name: "mount-2", persistentVolumeClaim: { claimName: claim.metadata.name, readOnly: true } },
  ]);
  expect(pod.containers[0].volumeMounts.slice(-3).map(({ readOnly }) => readOnly)).toEqual([true, undefined, true]);
  expect(volume.spec).toMatchObject({
    nfs: { server: "192.168.222.60", path: "/sets" },
    persistentVolumeReclaimPolicy: "Retain",
  });
  expect(pod.imagePullSecrets).toEqual([{ name: "pull" }]);
});

test("further ports restart no pod", () => {
  const [plain, serving] = [{}, { ports: [8888] }].map((more) => objectsOf(siteWithAlice(more)));
  expect(serving!.statefulSet).toEqual(plain!.statefulSet);
  expect(serving!.apps).toMatchObject([{ metadata: { name: "app-alice-0" }, spec: { ports: [{ port: 8888 }] } }]);
});

test("a route on the bare address claims no name", () => {
  const site = siteWith(bare());
  expect(appManifests(site).routes![0]!.spec).not.toHaveProperty("hostnames");
  expect(gatewayHosts(site)).toEqual(gatewayHosts(labSite()));
});
