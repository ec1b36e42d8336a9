import { LAYERS, NAMESPACES, RELEASES } from "../../config/layers";
import { established, policyReady, stateReady } from "../../hosts/steps/readiness";
import {
  nicClusterPolicy,
  type NicClusterPolicySettings,
  secondaryNetworks,
  type SecondaryNetworksSettings,
} from "../../manifests/network-operator";
import { type Chart, Layer, type LayerArgs, type LayerOptions, referenceTo } from "./base/layer";

export interface NetworkOperatorArgs extends LayerArgs {
  readonly chart: Chart;
}

export class NetworkOperator extends Layer {
  constructor(name: string, { shell, chart }: NetworkOperatorArgs, opts: LayerOptions) {
    super("NetworkOperator", name, opts, LAYERS.networkOperator.name);
    const { namespace } = RELEASES.networkOperator;
    // A Multus config without Multus would stop every new pod on the node.
    const hostPaths = ["00-multus.conf", "00-multus.conflist", "multus.d", "nv-ipam.d"].map(
      (file) => `/etc/cni/net.d/${file}`,
    );
    const leftovers = { namespace, nodeKeys: "^network\\.nvidia\\.com/", hostPaths };
    const sweeper = shell.sweeper(name, leftovers, this.following(this.namespace(namespace, { level: "privileged" })));
    const release = this.release(shell, RELEASES.networkOperator, chart, sweeper);
    const readiness = { what: "the Network Operator", namespace, workloads: RELEASES.networkOperator.name };
    shell.ready(name, { ...readiness, applied: [chart.path, chart.values] }, this.following(release));
    this.registerOutputs();
  }
}

export interface NicClusterPolicyArgs extends LayerArgs {
  readonly settings: NicClusterPolicySettings;
}

/** A layer of its own, after the operator's, so that it is deleted while the operator can still remove its operands. */
export class NicClusterPolicy extends Layer {
  constructor(name: string, { shell, settings }: NicClusterPolicyArgs, opts: LayerOptions) {
    super("NicClusterPolicy", name, opts, LAYERS.nicClusterPolicy.name);
    const policy = nicClusterPolicy(settings);
    const readiness = {
      what: "the NicClusterPolicy",
      namespace: NAMESPACES.networkOperator,
      workloads: "*",
      statuses: [policyReady(referenceTo(policy)), established("ippools.nv-ipam.nvidia.com")],
      applied: policy,
      // The ConnectX driver is compiled on each node.
      extraSeconds: settings.connectX ? 1500 : 0,
    };
    shell.ready(name, readiness, this.following(...this.applyAll([policy])));
    this.registerOutputs();
  }
}

export interface SecondaryNetworksArgs extends LayerArgs {
  readonly settings: SecondaryNetworksSettings;
}

export class SecondaryNetworks extends Layer {
  constructor(name: string, { shell, settings }: SecondaryNetworksArgs, opts: LayerOptions) {
    super("SecondaryNetworks", name, opts, LAYERS.secondaryNetworks.name);
    const objects = secondaryNetworks(settings);
    const readiness = {
      what: "the secondary networks (each one's namespace must exist)",
      namespace: NAMESPACES.networkOperator,
      statuses: objects
        .filter(({ kind }) => kind === "MacvlanNetwork")
        .map((network) => stateReady(referenceTo(network))),
      applied: objects,
    };
    shell.ready(name, readiness, this.following(...this.applyAll(objects)));
    this.registerOutputs();
  }
}
