import { cidrRange, toAddress } from "../kube/addresses";
import { Node } from "../kube/kinds";
import { KubeObject, Manifest, kind, oldestFirst, ownedBy } from "../kube/objects";
import { Requirement, selects } from "../kube/selectors";
import { STATE_LABEL } from "./operands";

export interface MacvlanNetwork extends KubeObject {
  readonly spec: {
    readonly networkNamespace?: string;
    readonly master?: string;
    readonly mode?: string;
    readonly mtu?: number;
    readonly ipam?: string;
  };
}

export interface IpPool extends KubeObject {
  readonly spec: {
    readonly subnet: string;
    readonly perNodeBlockSize: number;
    readonly nodeSelector?: {
      readonly nodeSelectorTerms: readonly { readonly matchExpressions?: readonly Requirement[] }[];
    };
  };
}

export const MACVLAN_NETWORK = kind<MacvlanNetwork>("mellanox.com/v1alpha1", "MacvlanNetwork");
export const IP_POOL = kind<IpPool>("nv-ipam.nvidia.com/v1alpha1", "IPPool");
export const ATTACHMENT = kind("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions");

/** Throws if `ipam` is not JSON. */
export function attachmentOf(network: MacvlanNetwork): Manifest {
  const { name } = network.metadata;
  const { networkNamespace: namespace = "default", master, mode, mtu, ipam = "{}" } = network.spec;
  const config = { cniVersion: "0.3.1", name, type: "macvlan", master, mode, mtu, ipam: JSON.parse(ipam) as unknown };
  const labels = { [STATE_LABEL]: "state-Macvlan-Network" };
  return {
    metadata: { name, namespace, labels, ownerReferences: ownedBy(MACVLAN_NETWORK, network) },
    spec: { config: JSON.stringify(config) },
  };
}

/** One block for each selected node, while the subnet lasts. */
export function allocationsOf({ spec }: IpPool, nodes: readonly Node[]): object[] {
  const { first, last } = cidrRange(spec.subnet);
  return oldestFirst(nodes)
    .filter(
      ({ metadata }) => spec.nodeSelector?.nodeSelectorTerms.some((term) => selects(term, metadata.labels)) ?? true,
    )
    .flatMap(({ metadata }, index) => {
      const start = first + 1 + index * spec.perNodeBlockSize;
      const end = start + spec.perNodeBlockSize - 1;
      return end < last ? [{ nodeName: metadata.name, startIP: toAddress(start), endIP: toAddress(end) }] : [];
    });
}
