import { mergeOverrides } from "../../lib/merge";
import { type KubernetesObject, layerManifests } from "../../manifests";
import { wildcardCertificate } from "../../manifests/gateway";
import { labSite } from "../support/sites";
import { PAGES, yamlOf } from "../unit/docs/pages";
import { closed, crdOf, SITES, testWith, violations } from "./upstream";

const PROJECTS: Record<string, string> = {
  "cilium.io": "cilium",
  "cert-manager.io": "cert-manager",
  "gateway.networking.k8s.io": "gateway-api",
  "mellanox.com": "network-operator",
  "nv-ipam.nvidia.com": "network-operator",
};
const BUILT_IN = ["v1", "apps/v1", "admissionregistration.k8s.io/v1"];

const schemas = new Map<object, object>();

/** All that a CRD asks of an object but its CEL rules, which need an API server. */
function crdViolations(object: KubernetesObject): string[] {
  const [group, name] = object.apiVersion.split("/");
  const { spec } = crdOf(PROJECTS[group!], object.kind);
  const version = spec.versions.find((each: { name: string }) => each.name === name);
  if (spec.names.kind !== object.kind || !version?.served || version.deprecated)
    return ["not a current kind and version"];
  if ((spec.scope === "Namespaced") !== "namespace" in object.metadata) return [`its scope is ${spec.scope}`];
  if (!schemas.has(version)) schemas.set(version, closed(version.schema.openAPIV3Schema));
  // A CRD that constrains the name lists no other metadata.
  return violations(schemas.get(version)!, { ...object, metadata: { name: object.metadata.name } });
}

function testAll(objects: readonly KubernetesObject[]) {
  for (const object of objects) {
    testWith(PROJECTS[object.apiVersion.split("/")[0]])(`${object.kind} ${object.metadata.name}`, () => {
      expect(crdViolations(object)).toEqual([]);
    });
  }
}

describe("custom resources against the real CRDs", () => {
  describe.each(SITES)("for %s", (_, site) => {
    testAll(
      Object.values(layerManifests(site))
        .flat()
        .filter((object) => !BUILT_IN.includes(object.apiVersion)),
    );
  });

  describe("in the manual", () => {
    testAll(PAGES.flatMap(yamlOf).filter((object) => object.apiVersion?.split("/")[0] in PROJECTS));
  });

  test("the Certificate with a root's fingerprint", () => {
    expect(crdViolations(wildcardCertificate({ ...labSite().gateway!, rootFingerprint: "ab".repeat(32) }))).toEqual([]);
  });

  test.each([
    ["an unknown field", { spec: { blocks: [{ start: "10.0.0.1", end: "10.0.0.2" }] } }, /"end"/],
    ["a wrong type", { spec: { disabled: "no" } }, /must be boolean/],
    ["a deprecated version", { apiVersion: "cilium.io/v2alpha1" }, /not a current/],
    ["a namespace on a cluster-wide kind", { metadata: { namespace: "x" } }, /scope is Cluster/],
  ])("%s fails", (_, change, message) => {
    const pool = mergeOverrides(layerManifests(labSite())["lb-pools"]![0]!, change) as unknown as KubernetesObject;
    expect(crdViolations(pool)).toEqual([expect.stringMatching(message)]);
  });
});
