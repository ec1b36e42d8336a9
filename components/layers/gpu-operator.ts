import { LAYERS, RELEASES } from "../../config/layers";
import { CANARY_ANNOTATION, NVIDIA_PLUGIN_DAEMONSET } from "../../config/placement";
import { NVIDIA_DROP_IN } from "../../hosts/files/containerd";
import { gpuPluginStep } from "../../hosts/steps/layers";
import { offers, policyReady, type Status } from "../../hosts/steps/readiness";
import type { Run } from "../../hosts/steps/run";
import type { Leftovers } from "../../hosts/steps/sweep";
import { valueAt } from "../../lib/merge";
import { type Chart, Layer, type LayerArgs, type LayerOptions } from "./base/layer";

export interface GpuOperatorArgs extends LayerArgs {
  readonly chart: Chart;
  readonly mode: "whole" | "hami";
  readonly gpuNodes: readonly string[];
  /** They keep their labels, and get no new one. */
  readonly offlineOrLost?: readonly string[];
  /** The node whose pods are replaced while the chart's values hold the others back. */
  readonly canary?: string;
  /** A new revision sets the nodes' plugin labels again. */
  readonly run?: Run;
}

const { namespace } = RELEASES.gpuOperator;

const LEFTOVERS: Leftovers = {
  namespace,
  nodeKeys: "^(nvidia\\.com/|gpu$)",
  hostPaths: [NVIDIA_DROP_IN, "/usr/local/nvidia/toolkit", "/run/nvidia/validations"],
};

/** The policy's state lags behind a change, so it may still say `ready` for the last mode. */
const PLUGIN_EXISTS: Status = {
  object: `daemonset/${NVIDIA_PLUGIN_DAEMONSET}`,
  path: "{.metadata.name}",
  pattern: ".+",
};

export class GpuOperator extends Layer {
  constructor(name: string, args: GpuOperatorArgs, opts: LayerOptions) {
    super("GpuOperator", name, opts, LAYERS.gpuOperator.name);
    const { shell, chart, mode, gpuNodes, offlineOrLost = [], run } = args;
    const sweeper = shell.sweeper(name, LEFTOVERS, this.following(this.namespace(namespace, { level: "privileged" })));
    // Pulumi deletes HAMi last, so the order of resources cannot keep the two plugins apart. The labels do.
    const labels = this.step(shell, gpuPluginStep(mode, gpuNodes, offlineOrLost), { run }, this.following());
    const release = this.release(shell, RELEASES.gpuOperator, chart, sweeper, labels);
    const statuses = [
      policyReady("clusterpolicy.nvidia.com/cluster-policy"),
      ...(mode === "whole" ? [PLUGIN_EXISTS, ...gpuNodes.map((node) => offers(node, "nvidia.com/gpu"))] : []),
    ];
    const mark = valueAt(chart.values, ["daemonsets", "annotations", CANARY_ANNOTATION]);
    const canary = args.canary && typeof mark === "string" ? { node: args.canary, mark } : undefined;
    const readiness = { what: "the GPU Operator", namespace, workloads: "*", statuses, canary };
    shell.ready(name, { ...readiness, applied: [chart.path, chart.values] }, this.following(release));
    this.registerOutputs();
  }
}
