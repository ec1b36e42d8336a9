import { KubeObject, Manifest, Metadata, kind, ownedBy } from "../kube/objects";
import { Operand, workload } from "../kube/operands";

interface Image {
  readonly image: string;
  readonly repository?: string;
  readonly version?: string;
}

export interface NicClusterPolicy extends KubeObject {
  readonly spec?: {
    readonly global?: Omit<Image, "image">;
    readonly tolerations?: readonly object[];
    readonly nodeAffinity?: object;
    readonly deploymentTolerations?: readonly object[];
    readonly deploymentNodeAffinity?: object;
    readonly secondaryNetwork?: { readonly multus?: Image; readonly cniPlugins?: Image };
    readonly nvIpam?: Image;
    readonly ofedDriver?: Image;
    readonly rdmaSharedDevicePlugin?: Image & { readonly config?: string };
  };
}

/** One of the operator's states, with the objects that it consists of. A state without any is ignored. */
export interface State {
  readonly name: string;
  readonly daemonSets: readonly Manifest[];
  readonly deployments?: readonly Manifest[];
  readonly configMaps?: readonly Manifest[];
}

export const NIC_CLUSTER_POLICY = kind<NicClusterPolicy>(
  "mellanox.com/v1alpha1",
  "NicClusterPolicy",
  "nicclusterpolicies",
);
export const STATE_LABEL = "nvidia.network-operator.state";

/** The real driver's tag depends on each node's system, so the operator's own image idles in its place. */
const DRIVER_PLACEHOLDER = { repository: "nvcr.io/nvidia/cloud-native", image: "network-operator", version: "v26.7.0" };
const MELLANOX_ONLY = { nodeSelector: { "feature.node.kubernetes.io/pci-15b3.present": "true" } };
const GPU_TAINT = { key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule" };
const CONTROL_PLANE_TAINT = { key: "node-role.kubernetes.io/control-plane", operator: "Exists", effect: "NoSchedule" };

export function states(policy: NicClusterPolicy, namespace: string): State[] {
  const { spec = {} } = policy;
  const metadata = (state: string, name: string): Metadata => ({
    name,
    namespace,
    labels: { [STATE_LABEL]: state },
    ownerReferences: ownedBy(NIC_CLUSTER_POLICY, policy),
  });
  const operand = (
    state: string,
    name: string,
    source: Image | undefined,
    extra: Partial<Operand> = {},
  ): Manifest[] => {
    if (!source) return [];
    const { image, repository = spec.global?.repository, version = spec.global?.version } = source;
    if (!repository || !version) throw new Error(`${state}: image ${image} has no repository or no version`);
    const pod = {
      hostNetwork: true,
      tolerations: [...(spec.tolerations ?? []), GPU_TAINT],
      affinity: { nodeAffinity: spec.nodeAffinity },
      ...extra.pod,
    };
    const base = { metadata: metadata(state, name), podLabels: { name }, image: `${repository}/${image}:${version}` };
    return [workload({ ...base, command: ["idle"], ...extra, pod })];
  };
  const simple = (name: string, daemonSet: string, source: Image | undefined, extra?: Partial<Operand>): State => ({
    name,
    daemonSets: operand(name, daemonSet, source, extra),
  });

  const rdma = spec.rdmaSharedDevicePlugin;
  const [rdmaState, ipamState] = ["state-RDMA-device-plugin", "state-nv-ipam-cni"];
  return [
    simple("state-multus-cni", "kube-multus-ds", spec.secondaryNetwork?.multus),
    simple("state-container-networking-plugins", "cni-plugins-ds", spec.secondaryNetwork?.cniPlugins),
    simple("state-OFED", "mofed-ds", spec.ofedDriver && DRIVER_PLACEHOLDER, { pod: MELLANOX_ONLY }),
    {
      ...simple(rdmaState, "rdma-shared-dp-ds", rdma, {
        command: ["k8s-rdma-shared-dp"],
        hostPaths: { "/var/lib/kubelet/device-plugins": "/var/lib/kubelet/device-plugins", "/dev": "/dev" },
        configMap: { name: "rdma-devices", mountPath: "/k8s-rdma-shared-dev-plugin" },
        privileged: true,
        pod: MELLANOX_ONLY,
      }),
      configMaps: rdma && [
        { metadata: metadata(rdmaState, "rdma-devices"), data: { "config.json": rdma.config ?? "{}" } },
      ],
    },
    {
      ...simple(ipamState, "nv-ipam-node", spec.nvIpam),
      deployments: operand(ipamState, "nv-ipam-controller", spec.nvIpam, {
        pod: {
          tolerations: [...(spec.deploymentTolerations ?? []), CONTROL_PLANE_TAINT, GPU_TAINT],
          affinity: { nodeAffinity: spec.deploymentNodeAffinity },
        },
      }),
    },
  ];
}
