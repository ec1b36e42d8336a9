import { siteWith } from "../../support/sites";
import { nfsStorageClass } from "../../../manifests/apps/nfs";
import { isToBeDeleted, volumeFor } from "../../../sandbox/stand-ins/cluster/nfs/volumes";
import { STORAGE } from "../../unit/apps/sites";

const nfs = siteWith({ storage: STORAGE }).apps.nfs!;
const storageClass = nfsStorageClass(nfs);
const claim = {
  metadata: { name: "data", namespace: "lab", uid: "1" },
  spec: { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } },
};

test("a claim gets a folder of its own, or one by its name where nothing is ever deleted", () => {
  const deleting = nfsStorageClass({ ...nfs, reclaimPolicy: "Delete" });
  expect(volumeFor(claim, deleting).folder).toBe(`/srv/shared/srv/k8s/${nfs.folder}/lab/data_pvc-1`);
  expect(volumeFor(claim, storageClass).folder).toBe(`/srv/shared/srv/k8s/${nfs.folder}/lab/data`);
  expect(() => volumeFor(claim, { ...storageClass, parameters: { share: "/" } })).toThrow(/server/);
});

test.each([
  ["Delete", "Released", true],
  ["Delete", "Bound", false],
  ["Retain", "Released", false],
])("under the policy %s, a %s volume is deleted: %s", (reclaimPolicy, phase, deleted) => {
  const { volume } = volumeFor(claim, { ...storageClass, reclaimPolicy });
  expect(isToBeDeleted({ ...volume, status: { phase } } as never)).toBe(deleted);
});
