import { HOSTNAME_LABEL } from "../config/gpu-modes";
import { NAMESPACES } from "../config/layers";
import type { Toleration } from "../config/placement";
import type { SecondaryNetwork } from "../config/site";
import { MELLANOX } from "../config/topology";
import { MELLANOX_REPOSITORY, operandTag, RDMA_PLUGIN_IMAGE, rdmaPluginConfig, type RdmaResource } from "./mellanox";
import type { KubernetesObject } from "./object";

/** The operator ignores a policy of any other name. */
export const NIC_CLUSTER_POLICY = "nic-cluster-policy";

export interface NicClusterPolicySettings {
  readonly operatorVersion: string;
  /** For the DaemonSets, which by default skip control planes and tainted nodes. */
  readonly tolerations: readonly Toleration[];
  /** Given where some node has a ConnectX NIC. The operator runs these parts on no other make. */
  readonly connectX?: RdmaResource & {
    readonly interfaces: readonly string[];
    /** Absent where the hosts bring their own driver. */
    readonly driverVersion?: string;
  };
}

export function nicClusterPolicy(settings: NicClusterPolicySettings): KubernetesObject {
  const { operatorVersion, tolerations, connectX } = settings;
  const image = (name: string, version = operandTag(operatorVersion)): Record<string, string> => ({
    repository: MELLANOX_REPOSITORY,
    image: name,
    version,
  });
  return {
    apiVersion: "mellanox.com/v1alpha1",
    kind: "NicClusterPolicy",
    metadata: { name: NIC_CLUSTER_POLICY },
    spec: {
      ...(tolerations.length > 0 && { tolerations }),
      secondaryNetwork: { multus: image("multus-cni"), cniPlugins: image("plugins") },
      nvIpam: { ...image("nvidia-k8s-ipam"), enableWebhook: false },
      ...(connectX?.driverVersion && { ofedDriver: image("doca-driver", connectX.driverVersion) }),
      ...(connectX && {
        rdmaSharedDevicePlugin: {
          ...image(RDMA_PLUGIN_IMAGE),
          config: rdmaPluginConfig(connectX, { vendor: MELLANOX, interfaces: connectX.interfaces }),
        },
      }),
    },
  };
}

export interface SecondaryNetworksSettings {
  readonly networks: readonly SecondaryNetwork[];
}

function ipPool({ name, subnet, gateway, perNodeBlockSize, nodes }: SecondaryNetwork): KubernetesObject {
  const onNodes = { key: HOSTNAME_LABEL, operator: "In", values: [...nodes].sort() };
  return {
    apiVersion: "nv-ipam.nvidia.com/v1alpha1",
    kind: "IPPool",
    // NV-IPAM reads pools from no other namespace.
    metadata: { name, namespace: NAMESPACES.networkOperator },
    spec: {
      subnet,
      perNodeBlockSize,
      ...(gateway && { gateway }),
      ...(nodes.length > 0 && { nodeSelector: { nodeSelectorTerms: [{ matchExpressions: [onNodes] }] } }),
    },
  };
}

/** The operator makes the NetworkAttachmentDefinition from this. */
function macvlanNetwork({ name, namespace, interface: master, mtu }: SecondaryNetwork): KubernetesObject {
  return {
    apiVersion: "mellanox.com/v1alpha1",
    kind: "MacvlanNetwork",
    metadata: { name },
    spec: {
      networkNamespace: namespace,
      master,
      mode: "bridge",
      ...(mtu && { mtu }),
      ipam: JSON.stringify({ type: "nv-ipam", poolName: name }),
    },
  };
}

/** IPPool's CRD exists only once the NicClusterPolicy has been reconciled. */
export function secondaryNetworks({ networks }: SecondaryNetworksSettings): KubernetesObject[] {
  return networks.flatMap((network) => [ipPool(network), macvlanNetwork(network)]);
}
