import { NAMESPACES } from "../../../config/namespaces";
import { established, policyReady } from "../../../hosts/steps/readiness";
import { nicClusterPolicy, type NicClusterPolicySettings } from "../../../manifests/nic-cluster-policy";
import { Layer, referenceTo, type LayerArgs, type LayerOptions } from "../../parts/layer";

export interface NicClusterPolicyArgs extends LayerArgs {
  readonly settings: NicClusterPolicySettings;
}

/** A layer of its own, after the operator's, so that it is deleted while the operator can still remove its operands. */
export class NicClusterPolicy extends Layer {
  constructor(name: string, { shell, settings }: NicClusterPolicyArgs, opts: LayerOptions) {
    super("NicClusterPolicy", name, opts);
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
