import type { Overrides } from "../../../config/site";
import { checkCluster } from "../../../hosts/checks/cluster";
import { apiDown, built, given, inCluster, inStack, type Event } from "../../support/facts";
import { labSite, siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";

const CILIUM = "kube-system/cilium";
const GPU = "gpu-operator/gpu-operator";
const runs = (release: string, version: string) => inCluster({ chartVersions: { [release]: version } });

function refusals(overrides: Overrides, ...events: Event[]) {
  return checkCluster(siteWith(overrides), given(built(labSite()), ...events), {}, Date.now())
    .filter(({ id }) => id === "cluster-chart-version")
    .map(({ found, why, remedy }) => `${found} ${why} ${remedy}`);
}

describe("a chart's version", () => {
  test.each([
    [CILIUM, "1.20.1"],
    [CILIUM, "1.20.0-rc.1"],
    [CILIUM, "1.19.4"],
    [GPU, "v26.3.3"],
    ["hami-system/hami", "2.7.0"],
    ["somebody/cilium", "9.0.0"],
  ])("may follow %s %s", (release, version) => expect(refusals({}, runs(release, version))).toEqual([]));

  test.each([
    [CILIUM, "1.18.9", "skips 1.19"],
    ["cert-manager/cert-manager", "v1.19.2", "skips 1.20"],
    [GPU, "v25.10.1", "skips 26.3"],
    ["nvidia-network-operator/network-operator", "26.1.1", "skips 26.4"],
    [CILIUM, "1.20.10", "set cilium.rollBackFrom to 1.20.10"],
    ["hami-system/hami", "2.11.0", "set gpu.hami.rollBackFrom to 2.11.0"],
  ])("may not follow %s %s", (release, version, says) => {
    expect(refusals({}, runs(release, version))).toEqual([expect.stringContaining(says)]);
  });

  test("goes back only from the version that is named, and by one release", () => {
    const from = (rollBackFrom: string) => ({ cilium: { rollBackFrom } });
    expect(refusals(from("v1.21.0"), runs(CILIUM, "1.21.0"))).toEqual([]);
    expect(refusals(from("1.21.0"), runs(CILIUM, "1.21.1"))).toHaveLength(1);
    expect(refusals(from("1.22.0"), runs(CILIUM, "1.22.0"))).toEqual([expect.stringContaining("skips 1.21")]);
  });

  test("is judged by the stack's state while the API is down", () => {
    expect(refusals({}, apiDown, inStack({ chartVersions: { [CILIUM]: "1.21.0" } }))).toHaveLength(1);
  });

  test("does not count while its layer is off", () => {
    expect(refusals({ gpu: { enabled: false } }, runs(GPU, "v26.7.1"))).toEqual([]);
  });
});

test("the Gateway API goes forward and never back", () => {
  expect(refusals({}, inCluster({ gatewayApiVersion: "v1.4.0" }))).toEqual([]);
  expect(refusals({}, inCluster({ gatewayApiVersion: "v1.7.0" }))).toEqual([expect.stringContaining("CRDs of v1.7.0")]);
});

describe("against Kubernetes", () => {
  test.each(["v1.33.4", "v1.34.1", "v1.35.0", "v1.36.4"])("the default charts go with %s", (kubernetes) => {
    expect(problemsWith({ versions: { kubernetes } })).toEqual([]);
  });

  test.each([
    ["gpuOperator", "v26.3.1"],
    ["networkOperator", "26.1.1"],
  ])("%s %s goes with 1.35 and not with 1.36", (key, version) => {
    expect(problemsWith({ versions: { [key]: version, kubernetes: "v1.35.0" } })).toEqual([]);
    expect(problemsWith({ versions: { [key]: version } })).toEqual([expect.stringContaining("Kubernetes 1.36 needs")]);
  });
});
