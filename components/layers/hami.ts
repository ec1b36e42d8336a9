import { LAYERS, RELEASES } from "../../config/layers";
import { hamiWebhookStep, operandsReadiness } from "../../hosts/steps/gpu";
import { offers } from "../../hosts/steps/readiness";
import type { Leftovers } from "../../hosts/steps/sweep";
import { hamiAdmission, type HamiAdmissionSettings } from "../../manifests/hami-admission";
import { type Chart, Layer, type LayerArgs, type LayerOptions } from "./base/layer";

export interface HamiArgs extends LayerArgs {
  readonly chart: Chart;
  readonly admission: HamiAdmissionSettings;
  readonly gpuNodes: readonly string[];
  /** The node whose device plugin is replaced while the chart's values hold the others back. */
  readonly canary?: string;
  /** The GPU Operator's. In a mixed cluster its operands are ready only after HAMi, and are waited for here. */
  readonly operatorChart?: Chart;
}

const { namespace } = RELEASES.hami;

const LEFTOVERS: Leftovers = {
  namespace,
  nodeKeys: "^hami\\.io/",
  hostPaths: ["/usr/local/vgpu", "/tmp/vgpulock"],
};

export class Hami extends Layer {
  constructor(name: string, args: HamiArgs, opts: LayerOptions) {
    super("Hami", name, opts, LAYERS.hami.name);
    const { shell, chart, admission, gpuNodes, canary, operatorChart } = args;
    const { mixed } = admission;
    const sweeper = shell.sweeper(name, LEFTOVERS, this.following(this.namespace(namespace, { level: "privileged" })));
    const release = this.release(shell, RELEASES.hami, chart, sweeper);
    this.applyAll(hamiAdmission(admission), release);
    const webhook = mixed && hamiWebhookStep(mixed, [chart.path, chart.values, chart.revision]);
    const applied = webhook ? this.step(shell, webhook, {}, this.following(release)) : release;
    const statuses = (mixed?.nodes.hami ?? gpuNodes).map((node) => offers(node, "nvidia.com/gpu"));
    const readiness = {
      what: "HAMi",
      namespace,
      workloads: "*",
      statuses,
      canary: canary ? { node: canary } : undefined,
    };
    const ready = shell.ready(name, { ...readiness, applied: [chart.path, chart.values] }, this.following(applied));
    if (mixed && operatorChart)
      shell.ready(`${name}-operands`, operandsReadiness(operatorChart, canary), this.following(ready));
    this.registerOutputs();
  }
}
