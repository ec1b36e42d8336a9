import { controlPlaneTolerations } from "../../config/placement";
import { descend, mergeOverrides, valueAt } from "../../lib/merge";
import { appManifests } from "../../manifests/apps";
import { nfsStorageClass, nfsValues } from "../../manifests/apps/nfs";
import { nfsImages } from "../../mirror/inventory/app-artifacts";
import { siteWith } from "../support/sites";
import { MLFLOW, STORAGE } from "../unit/apps/sites";
import { chartFile, closed, crdOf, testWith, violations } from "./upstream";

const site = siteWith({
  storage: STORAGE,
  routes: [MLFLOW, { ...MLFLOW, name: "b", path: "/b", stripPath: true }, { ...MLFLOW, name: "c", protocol: "grpc" }],
});
const nfs = site.apps.nfs!;

describe("routes and storage against upstream", () => {
  test.each(appManifests(site).routes!)("the CRD accepts the $kind $metadata.name", (route) => {
    const { versions } = crdOf("gateway-api", route.kind).spec;
    const { openAPIV3Schema } = versions.find(({ name }: { name: string }) => name === "v1").schema;
    expect(violations(closed(openAPIV3Schema), route)).toEqual([]);
  });

  testWith("csi-driver-nfs")("the NFS chart has our version, our driver's name and every key that we set", () => {
    const defaults = chartFile("csi-driver-nfs", "values.yaml");
    const keys = [...descend(nfsValues(nfs, controlPlaneTolerations(site)))].filter(([path]) => path.length <= 2);
    expect(keys.filter(([path]) => valueAt(defaults, path) === undefined)).toEqual([]);
    expect(chartFile("csi-driver-nfs", "Chart.yaml").version).toBe(nfs.version);
    expect(defaults.driver.name).toBe(nfsStorageClass(nfs).provisioner);
  });

  testWith("csi-driver-nfs")("the inventory has the images of the NFS chart's own values", () => {
    const values = mergeOverrides(chartFile("csi-driver-nfs", "values.yaml"), nfs.values);
    expect(nfsImages(nfs)).toEqual(nfsImages({ ...nfs, values }));
  });
});
