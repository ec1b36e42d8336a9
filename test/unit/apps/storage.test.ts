import { retainVolumesStep } from "../../../hosts/steps/apps";
import { nfsStorageClass, nfsValues } from "../../../manifests/apps/nfs";
import { FakeHost } from "../../support/bash";
import { siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";
import { STORAGE } from "./sites";

const withNfs = (more) => ({ cluster: { name: "north" }, storage: { nfs: { ...STORAGE.nfs, ...more } } });
const nfsWith = (more) => siteWith(withNfs(more)).apps.nfs;

test.each([
  [undefined, "north_192.168.222.100/"],
  ["clusters/a", "clusters/a/"],
  [".", ""],
])("with the folder %s, volumes are kept under %j", (folder, prefix) => {
  expect(nfsStorageClass(nfsWith({ folder }))).toMatchObject({
    reclaimPolicy: "Retain",
    parameters: { subDir: prefix + "${pvc.metadata.namespace}/${pvc.metadata.name}" },
  });
});

test.each(["..", "a/../..", "/a", "a#b"])("%s is no folder in the share", (folder) => {
  expect(problemsWith(withNfs({ folder }))).toEqual([expect.stringContaining("storage.nfs.folder")]);
});

test("a site's tolerations add to the controller's", () => {
  const [ours, own] = [{ key: "ours" }, { key: "own" }];
  const { controller } = nfsValues(nfsWith({ values: { controller: { tolerations: [own] } } }), [ours]);
  expect(controller.tolerations).toEqual([ours, own]);
});

test("only the volumes of our driver and our class are given Retain", async () => {
  const volumes = [
    "a nfs.csi.k8s.io|nfs|Delete",
    "b nfs.csi.k8s.io|nfs|Retain",
    "c nfs.csi.k8s.io|tmp|Delete",
    "d |nfs|Delete",
  ];
  const host = new FakeHost({ "/volumes": volumes.join("\n") }).stub({
    kubectl: '[[ $* != *" get "* ]] || cat "$ROOT/volumes"',
  });
  await host.run("step_main", retainVolumesStep("retain", nfsStorageClass(siteWith(withNfs({})).apps.nfs!)));
  expect(host.calls(/ patch /)).toEqual([expect.stringMatching(/persistentvolume a --patch .*Retain/)]);
});
