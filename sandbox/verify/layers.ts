import { NAMESPACES } from "../../config/layers";
import { eventually } from "../support/wait";
import { readyObjects } from "./kubectl";

const WAIT_SECONDS = 180;

interface Evidence {
  /** Arguments of `kubectl get`. All that it finds must be ready. */
  readonly query: readonly string[];
  readonly mayBeEmpty?: boolean;
}

const get = (...query: string[]): Evidence => ({ query });
const workloadsIn = (namespace: string): Evidence => get("deployments,daemonsets", `--namespace=${namespace}`);

const LAYERS = {
  CoreDNS: [get("deployment/coredns", "--namespace=kube-system")],
  "Gateway API": [get("crd/gateways.gateway.networking.k8s.io", "crd/httproutes.gateway.networking.k8s.io")],
  Cilium: [get("daemonset/cilium", "deployment/cilium-operator", `--namespace=${NAMESPACES.cilium}`)],
  "LB pools": [get("ciliumloadbalancerippools")],
  "L2 policy": [get("ciliuml2announcementpolicies")],
  "GPU Operator": [get("clusterpolicies.nvidia.com"), workloadsIn(NAMESPACES.gpuOperator)],
  HAMi: [workloadsIn(NAMESPACES.hami)],
  // A site without ConnectX cards or secondary networks needs no policy.
  "Network Operator": [workloadsIn(NAMESPACES.networkOperator), { ...get("nicclusterpolicies"), mayBeEmpty: true }],
  "RDMA plugin": [workloadsIn(NAMESPACES.rdmaPlugin)],
  "cert-manager": [workloadsIn(NAMESPACES.certManager), get("clusterissuer/internal-ca")],
  Gateway: [
    get("certificates", `--namespace=${NAMESPACES.gateway}`),
    get("gateway/shared-gateway", `--namespace=${NAMESPACES.gateway}`),
  ],
} satisfies Record<string, Evidence[]>;

export type LayerName = keyof typeof LAYERS;

/** The layers of the sandbox's stack file, as `up` writes it. */
export const LAYER_NAMES = Object.keys(LAYERS) as LayerName[];

/** Waits until the layer is ready, and returns the objects that show it, as `Kind/name`. */
export function verifyLayer(layer: LayerName): Promise<string[]> {
  return eventually(`${layer} to be ready`, WAIT_SECONDS, async () => {
    const shown: string[] = [];
    for (const { query, mayBeEmpty = false } of LAYERS[layer]) {
      const objects = await readyObjects(query);
      if (objects.length === 0 && !mayBeEmpty) throw new Error(`"kubectl get ${query.join(" ")}" finds nothing`);
      shown.push(...objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`));
    }
    return shown;
  });
}
