import { chartValues } from "../../../charts-values";
import { NAMESPACES } from "../../../config/layers";
import type { Overrides } from "../../../config/site";
import { checkCluster } from "../../../hosts/checks/cluster";
import { valueAt } from "../../../lib/merge";
import { layerManifests } from "../../../manifests";
import { hamiAdmissionSettings, l2PolicySettings } from "../../../manifests/settings";
import { built, given, inStack, planOf, seenBy } from "../../support/facts";
import { labNodes, labSite, siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";

const offline = { state: "offline" };

describe("marking a node offline", () => {
  const own = {
    "k8s-cp3": { taints: [{ key: "old", effect: "NoSchedule" }] },
    "gpu-h200": { rdma: { vendor: "15b3" }, taints: [{ key: "busy", effect: "NoSchedule" }] },
  } as Record<string, Overrides>;

  test.each(["k8s-cp3", "gpu-h200", "gpu-b300"])("changes no chart's values and no object: %s", (name) => {
    const before = siteWith({ nodes: labNodes(own) });
    const after = siteWith({ nodes: labNodes({ ...own, [name]: { ...own[name], ...offline } }) });
    expect(chartValues(after)).toEqual(chartValues(before));
    expect(layerManifests(after)).toEqual(layerManifests(before));
  });

  test("keeps its interface in the L2 policy", () => {
    const site = siteWith({ nodes: labNodes({ "gpu-b300": offline }) });
    const facts = given(built(labSite()), seenBy(site), inStack({ l2Interfaces: ["^bond0$", "^eno1$"] }));
    const { keptInterfaces } = planOf(site, facts).layers;
    expect(l2PolicySettings(site, ["eno1", "ens5"], keptInterfaces)?.interfaces).toEqual([
      "^bond0$",
      "^eno1$",
      "^ens5$",
    ]);
  });
});

test("a layer is not switched off while its sweep is aimed at a control plane that is away", () => {
  const refused = (state: string, mode: string) => {
    const site = siteWith({ nodes: labNodes({ "k8s-cp1": { state } }), gpu: { mode } });
    const facts = given(built(labSite()), seenBy(site), inStack({ sweepers: { "hami-sweep": "k8s-cp1" } }));
    return checkCluster(site, facts, {}, Date.now()).some(({ id }) => id === "cluster-sweep");
  };
  expect([refused("lost", "whole"), refused("offline", "whole")]).toEqual([true, true]);
  expect([refused("lost", "hami"), refused("present", "whole")]).toEqual([false, false]);
});

describe("a canary", () => {
  const canary = "gpu-h200";
  const daemonsets = (more = {}) => chartValues(siteWith({ gpu: { canary }, ...more })).gpuOperator!.daemonsets;

  test("holds both charts' DaemonSets back, and marks each change anew", () => {
    const { hami } = chartValues(siteWith({ gpu: { canary } }));
    expect(valueAt(hami, ["devicePlugin", "updateStrategy", "type"])).toBe("OnDelete");
    expect(daemonsets()).toMatchObject({ updateStrategy: "OnDelete" });
    expect(daemonsets({ versions: { gpuOperator: "v26.7.1" } })).not.toEqual(daemonsets());
  });

  test.each([
    [{ canary: "k8s-cp1" }, "Write one of gpu-h200, gpu-b300"],
    [{ canary, operator: { values: { driver: { enabled: true } } } }, "would drain every GPU node"],
    [{ canary, operator: { values: { daemonsets: { updateStrategy: "RollingUpdate" } } } }, "every node at once"],
    [
      { canary, hami: { values: { devicePlugin: { updateStrategy: { type: "RollingUpdate" } } } } },
      "every node at once",
    ],
  ])("is refused with %j", (gpu, says) => expect(problemsWith({ gpu })).toEqual([expect.stringContaining(says)]));
});

test("HAMi's webhook fails open, and neither it nor our policy covers a layer's namespace", () => {
  const webhook = valueAt(chartValues(labSite()).hami, ["scheduler", "admissionWebhook"]);
  const ours = expect.arrayContaining(["kube-system", ...Object.values(NAMESPACES)]);
  expect(webhook).toEqual({ failurePolicy: "Ignore", whitelistNamespaces: ours });
  expect(hamiAdmissionSettings(labSite())).toEqual({ exemptNamespaces: ours });
});

test("HAMi may run with SELinux enforcing", () => {
  expect(problemsWith({ os: { selinux: "enforcing" } })).toEqual([]);
});
