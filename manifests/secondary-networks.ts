import { NAMESPACES } from "../config/namespaces";
import type { SecondaryNetwork } from "../config/site";
import type { KubernetesObject } from "./object";

export interface SecondaryNetworksSettings {
  readonly networks: readonly SecondaryNetwork[];
}

function ipPool({ name, subnet, gateway, perNodeBlockSize, nodes }: SecondaryNetwork): KubernetesObject {
  const onNodes = { key: "kubernetes.io/hostname", operator: "In", values: [...nodes].sort() };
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
