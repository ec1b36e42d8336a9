// What the Network Operator's RDMA plugin and the standalone one have in common.
import { withV } from "../config/versions";

export const MELLANOX_REPOSITORY = "nvcr.io/nvidia/mellanox";
export const RDMA_PLUGIN_IMAGE = "k8s-rdma-shared-dev-plugin";

/** The tag of every image that is released with a Network Operator. */
export function operandTag(operatorVersion: string): string {
  return `network-operator-${withV(operatorVersion)}`;
}

export interface RdmaResource {
  /** Without its `rdma/` prefix. */
  readonly resourceName: string;
  readonly maxPods: number;
}

export interface RdmaNic {
  readonly vendor: string;
  /** Empty for all of that vendor. */
  readonly interfaces: readonly string[];
}

export function rdmaPluginConfig({ resourceName, maxPods }: RdmaResource, { vendor, interfaces }: RdmaNic): string {
  const selectors = { vendors: [vendor], ...(interfaces.length > 0 && { ifNames: interfaces }) };
  return JSON.stringify({ configList: [{ resourceName, rdmaHcaMax: maxPods, selectors }] }, undefined, 2);
}
