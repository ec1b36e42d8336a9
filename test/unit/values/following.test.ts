import { chartValues } from "../../../charts-values";
import { parseSite } from "../../../config/parse";
import { CONTROL_PLANE_ROLE } from "../../../config/placement";
import { valueAt } from "../../../lib/merge";
import { labRaw } from "../../support/sites";

const cilium = (values) => ({ cilium: { values } });
const operator = (values) => ({ gpu: { mode: "hami", operator: { values } } });
const hami = (values) => ({ gpu: { mode: "hami", hami: { values } } });
const certManager = (values) => ({ certManager: { values } });
const ours = { key: CONTROL_PLANE_ROLE, operator: "Exists" };
const own = { key: "own", operator: "Exists" };
const worker = { "node-role.kubernetes.io/worker": "" };
const elsewhere = {
  nodeSelectorTerms: [{ matchExpressions: [{ key: CONTROL_PLANE_ROLE, operator: "DoesNotExist" }] }],
};

function at(sections: object, path: string) {
  return valueAt(chartValues(parseSite({ ...labRaw(), ...sections })), path.split("."));
}

test.each<[object, string, unknown]>([
  [cilium({ routingMode: "tunnel" }), "cilium.autoDirectNodeRoutes", false],
  [cilium({ routingMode: null }), "cilium.autoDirectNodeRoutes", false],
  [cilium({ hubble: { enabled: false } }), "cilium.hubble.relay.enabled", false],
  [{ ...cilium({ l7Proxy: false }), gateway: { enabled: false } }, "cilium.gatewayAPI.enabled", false],
  [
    { ...cilium({ gatewayAPI: { enabled: false } }), gateway: { enabled: false } },
    "cilium.gatewayAPI.gatewayClass.create",
    "false",
  ],
  [cilium({ certgen: { tolerations: [own, ours] } }), "cilium.certgen.tolerations", [ours, own]],
  [certManager({ tolerations: null }), "certManager.tolerations", [ours]],
  [certManager({ webhook: { nodeSelector: worker } }), "certManager.webhook.nodeSelector", worker],
  [certManager({ global: { nodeSelector: worker } }), "certManager.webhook.nodeSelector", {}],
  [
    certManager({ affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: elsewhere } } }),
    "certManager.nodeSelector",
    {},
  ],
  [
    certManager({ nodeSelector: { "kubernetes.io/os": "linux" } }),
    "certManager.nodeSelector",
    { [CONTROL_PLANE_ROLE]: "", "kubernetes.io/os": "linux" },
  ],
  [
    certManager({ config: { gatewayAPI: { enableListenerSet: true } } }),
    "certManager.config.featureGates.ListenerSets",
    true,
  ],
  [operator({ driver: { enabled: true } }), "hami.devicePlugin.nvidiaDriverRoot", "/run/nvidia/driver"],
  [
    operator({ driver: { enabled: true }, hostPaths: { driverInstallDir: "/opt/d" } }),
    "hami.devicePlugin.nvidiaDriverRoot",
    "/opt/d",
  ],
  [operator({ toolkit: { installDir: "/opt/n/" } }), "hami.devicePlugin.nvidiaHookPath", "/opt/n/toolkit/nvidia-ctk"],
  [operator({ toolkit: { enabled: false } }), "hami.devicePlugin.nvidiaHookPath", "/usr/bin/nvidia-ctk"],
  [operator({ operator: { runtimeClass: "gpu" } }), "hami.devicePlugin.runtimeClassName", "gpu"],
  [hami({ scheduler: { leaderElect: false } }), "hami.scheduler.replicas", 1],
  [
    hami({ scheduler: { certManager: { enabled: false } } }),
    "hami.scheduler.patch",
    { enabled: true, tolerations: [ours] },
  ],
  [
    { ...operator({ nfd: { enabled: false } }), networkOperator: { values: { nfd: { enabled: true } } } },
    "networkOperator.nfd.deployNodeFeatureRules",
    true,
  ],
])("with %j, %s follows", (sections, path, wanted) => {
  expect(at(sections, path)).toEqual(wanted);
});

test("a site's own list of nodes for HAMi keeps the split counts", () => {
  const config = JSON.stringify({ nodeconfig: [{ name: "gpu-b300", devicememoryscaling: 2 }] });
  const merged = at(
    hami({ devicePlugin: { nodeConfiguration: { config } } }),
    "hami.devicePlugin.nodeConfiguration.config",
  );
  expect(JSON.parse(merged as string).nodeconfig).toMatchObject([
    { name: "gpu-b300", devicesplitcount: 4, devicememoryscaling: 2 },
    { name: "gpu-h200", devicesplitcount: 10 },
  ]);
});
