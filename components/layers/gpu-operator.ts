import { GPU_MODE_LABEL, type GpuMode, type MixedGpus } from "../../config/gpu-modes";
import { LAYERS, RELEASES } from "../../config/layers";
import { NVIDIA_PLUGIN_DAEMONSET } from "../../config/placement";
import { NVIDIA_DROP_IN } from "../../hosts/files/containerd";
import { gpuPluginHeldStep, gpuPluginStep, operandsReadiness } from "../../hosts/steps/gpu";
import { offers, type Status } from "../../hosts/steps/readiness";
import type { Run } from "../../hosts/steps/run";
import type { Leftovers } from "../../hosts/steps/sweep";
import { nvidiaPluginAdmission } from "../../manifests/mixed-gpus";
import { type Chart, Layer, type LayerArgs, type LayerOptions } from "./base/layer";

export interface GpuOperatorArgs extends LayerArgs {
  readonly chart: Chart;
  /** Of all GPU nodes, or which nodes have which. */
  readonly mode: GpuMode | MixedGpus;
  readonly gpuNodes: readonly string[];
  /** They keep their labels, and get no new one. */
  readonly offlineOrLost?: readonly string[];
  /** The node whose pods are replaced while the chart's values hold the others back. */
  readonly canary?: string;
  /** A new revision sets the nodes' plugin labels again. */
  readonly run?: Run;
}

const { namespace } = RELEASES.gpuOperator;

const NODE_KEYS = "^(nvidia\\.com/|gpu$)";
const LEFTOVERS: Leftovers = {
  namespace,
  nodeKeys: NODE_KEYS,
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
    const mixed = typeof mode === "string" ? undefined : mode;
    const leftovers = mixed ? { ...LEFTOVERS, nodeKeys: `${NODE_KEYS}|^${GPU_MODE_LABEL}$` } : LEFTOVERS;
    const sweeper = shell.sweeper(name, leftovers, this.following(this.namespace(namespace, { level: "privileged" })));
    const policy = mixed ? this.applyAll(nvidiaPluginAdmission(mixed)) : [];
    // Pulumi deletes HAMi last, so the order of resources cannot keep the two plugins apart. The labels do.
    const labels = this.step(shell, gpuPluginStep(mode, gpuNodes, offlineOrLost), { run }, this.following(...policy));
    const release = this.release(shell, RELEASES.gpuOperator, chart, sweeper, labels);
    const offering = (mixed?.nodes.whole ?? gpuNodes).map((node) => offers(node, "nvidia.com/gpu"));
    const statuses = mode === "hami" ? [] : [PLUGIN_EXISTS, ...offering];
    if (mixed) {
      const step = gpuPluginHeldStep(mixed, offlineOrLost, [chart.path, chart.values]);
      const held = this.step(shell, step, { run }, this.following(release));
      // The validator on HAMi's nodes waits for HAMi's plugin, so it is that layer which waits for the operands.
      const readiness = { ...operandsReadiness(chart, undefined), workloads: RELEASES.gpuOperator.name, statuses };
      shell.ready(name, readiness, this.following(held));
    } else {
      shell.ready(name, operandsReadiness(chart, args.canary, statuses), this.following(release));
    }
    this.registerOutputs();
  }
}
