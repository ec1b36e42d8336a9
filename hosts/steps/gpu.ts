import { GPU_MODE_LABEL, type GpuMode, type MixedGpus } from "../../config/gpu-modes";
import { NAMESPACES } from "../../config/layers";
import {
  CANARY_ANNOTATION,
  HAMI_PLUGIN_LABEL,
  HAMI_POLICY,
  NVIDIA_PLUGIN_DAEMONSET,
  NVIDIA_PLUGIN_LABEL,
  NVIDIA_PLUGIN_POLICY,
} from "../../config/placement";
import { valueAt } from "../../lib/merge";
import { webhookConditions } from "../../manifests/mixed-gpus";
import { clusterStep } from "./cluster";
import { policyReady, type Readiness, type Status } from "./readiness";
import { digestOf, type Step } from "./step";

/** Time to pull NFD's and the operator's images. */
const DISCOVERY_SECONDS = 1200;

const NVIDIA_PLUGIN = {
  NVIDIA_LABEL: `${NVIDIA_PLUGIN_LABEL.key}=${NVIDIA_PLUGIN_LABEL.value}`,
  NVIDIA_PLUGIN_DAEMONSET,
  OPERATOR_NAMESPACE: NAMESPACES.gpuOperator,
};

export function gpuPluginStep(
  modes: GpuMode | MixedGpus,
  gpuNodes: readonly string[],
  offlineOrLost: readonly string[],
): Step {
  const mixed = typeof modes === "string" ? undefined : modes;
  return clusterStep("gpu-plugin", "gpu-plugin", {
    MODE: typeof modes === "string" ? modes : "mixed",
    GPU_NODES: gpuNodes,
    ...(mixed && { HAMI_NODES: mixed.nodes.hami, WHOLE_NODES: mixed.nodes.whole }),
    OFFLINE_OR_LOST: offlineOrLost,
    ...NVIDIA_PLUGIN,
    NVIDIA_PLUGIN_POLICY,
    HAMI_LABEL: `${HAMI_PLUGIN_LABEL.key}=${HAMI_PLUGIN_LABEL.value}`,
    HAMI_POLICY,
    HAMI_NAMESPACE: NAMESPACES.hami,
    MODE_LABEL: GPU_MODE_LABEL,
    WEBHOOK_CONDITIONS: JSON.stringify(mixed ? webhookConditions(mixed) : []),
  });
}

/** `applied` is the release: when it changes, the step runs again. */
export function gpuPluginHeldStep({ nodes }: MixedGpus, offlineOrLost: readonly string[], applied: unknown): Step {
  const parameters = {
    HAMI_NODES: nodes.hami,
    OFFLINE_OR_LOST: offlineOrLost,
    ...NVIDIA_PLUGIN,
    READY_SECONDS: DISCOVERY_SECONDS,
    APPLIED: digestOf(applied),
  };
  return clusterStep("gpu-plugin-held", "gpu-plugin-held", parameters, DISCOVERY_SECONDS + 600);
}

export function hamiWebhookStep(mixed: MixedGpus, applied: unknown): Step {
  const parameters = { WEBHOOK_CONDITIONS: JSON.stringify(webhookConditions(mixed)), APPLIED: digestOf(applied) };
  return clusterStep("hami-webhook", "hami-webhook", parameters);
}

/** The GPU Operator with all of its operands, and `statuses` too. */
export function operandsReadiness(
  { path, values }: { readonly path: string; readonly values: unknown },
  canaryNode: string | undefined,
  statuses: readonly Status[] = [],
): Readiness {
  const mark = valueAt(values, ["daemonsets", "annotations", CANARY_ANNOTATION]);
  return {
    what: "the GPU Operator",
    namespace: NAMESPACES.gpuOperator,
    workloads: "*",
    statuses: [policyReady("clusterpolicy.nvidia.com/cluster-policy"), ...statuses],
    canary: canaryNode && typeof mark === "string" ? { node: canaryNode, mark } : undefined,
    applied: [path, values],
  };
}
