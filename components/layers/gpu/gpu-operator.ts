import { RELEASES } from "../../../config/namespaces";
import { gpuPluginStep, offers, stateReady, type Leftovers, type Status } from "../../../hosts/steps/layers";
import type { Run } from "../../../hosts/steps/run";
import { Layer, type Chart, type LayerArgs, type LayerOptions } from "../../parts/layer";

export interface GpuOperatorArgs extends LayerArgs {
  readonly chart: Chart;
  readonly mode: "whole" | "hami";
  readonly gpuNodes: readonly string[];
  /** A new revision sets the nodes' plugin labels again. */
  readonly run?: Run;
}

const { namespace } = RELEASES.gpuOperator;

const LEFTOVERS: Leftovers = {
  namespace,
  nodeKeys: "^(nvidia\\.com/|gpu$)",
  hostPaths: ["/etc/containerd/conf.d/99-nvidia.toml", "/usr/local/nvidia/toolkit", "/run/nvidia/validations"],
};

/** The policy's state lags behind a change, so it may still say `ready` for the last mode. */
const PLUGIN_EXISTS: Status = {
  object: "daemonset/nvidia-device-plugin-daemonset",
  path: "{.metadata.name}",
  pattern: ".+",
};

export class GpuOperator extends Layer {
  constructor(name: string, { shell, chart, mode, gpuNodes, run }: GpuOperatorArgs, opts: LayerOptions) {
    super("GpuOperator", name, opts);
    const sweeper = shell.sweeper(name, LEFTOVERS, this.following(this.namespace(namespace)));
    // Pulumi deletes HAMi last, so the order of resources cannot keep the two plugins apart. The labels do.
    const labels = shell.run(gpuPluginStep(mode, gpuNodes), { run }, this.following());
    const release = this.release(RELEASES.gpuOperator, chart, sweeper, labels);
    const statuses = [
      stateReady("clusterpolicy.nvidia.com/cluster-policy"),
      ...(mode === "whole" ? [PLUGIN_EXISTS, ...gpuNodes.map((node) => offers(node, "nvidia.com/gpu"))] : []),
    ];
    const readiness = { what: "the GPU Operator", namespace, workloads: "*", statuses };
    shell.ready(name, { ...readiness, applied: [chart.path, chart.values] }, this.following(release));
    this.registerOutputs();
  }
}
