import type { MixedGpus } from "../config/gpu-modes";
import { HAMI_POLICY, HAMI_SCHEDULER } from "../config/placement";
import { denyingPolicy } from "./admission";
import { mixedRules, NEW_PODS } from "./mixed-gpus";
import type { KubernetesObject } from "./object";

export interface HamiAdmissionSettings {
  /** The same that HAMi's webhook skips. */
  readonly exemptNamespaces: readonly string[];
  /** Default: the chart's. */
  readonly schedulerName?: string;
  /** Where other GPU nodes have NVIDIA's plugin. */
  readonly mixed?: MixedGpus;
}

const NOT_IGNORED = { key: "hami.io/webhook", operator: "NotIn", values: ["ignore"] };
const GPU_RESOURCES = ["gpu", "gpumem", "gpumem-percentage", "gpucores"].map((name) => `nvidia.com/${name}`);

const HAS_GPU = `has(c.resources) && has(c.resources.limits) && c.resources.limits.exists(name, name in ${JSON.stringify(GPU_RESOURCES)})`;
const CONTAINERS = "(object.spec.containers + object.spec.?initContainers.orValue([]))";
const ASKS_FOR_GPU = `${CONTAINERS}.exists(c, ${HAS_GPU})`;

const SHARE = `name in ${JSON.stringify(GPU_RESOURCES.slice(1))}`;
/** The webhook gives a pod that asks for whole cards all of their cores, which does not make it a slice. */
const FROM_WEBHOOK = `name == "nvidia.com/gpucores" && string(dyn(c.resources).limits[name]) == "100"`;

const MISSED =
  "This pod asks for a GPU, but HAMi's webhook did not assign it to HAMi's scheduler, so it would never start. " +
  "Name no other scheduler, and check that hami-scheduler is running, then create the pod again.";

/**
 * Makes HAMi fail closed for GPU pods alone. Its webhook fails open, and moves every GPU pod that it sees to HAMi's
 * scheduler. So a GPU pod with any other scheduler was missed or skipped, and would never get its device.
 */
export function hamiAdmission({
  exemptNamespaces,
  schedulerName = HAMI_SCHEDULER,
  mixed,
}: HamiAdmissionSettings): KubernetesObject[] {
  const hasHamiScheduler = `object.spec.schedulerName == ${JSON.stringify(schedulerName)}`;
  const matchConditions = [{ name: "asks-for-gpu", expression: ASKS_FOR_GPU }];
  if (mixed) {
    const share = `${SHARE} && !(${hasHamiScheduler} && ${FROM_WEBHOOK})`;
    const isSlice = `${CONTAINERS}.exists(c, dyn(c).?resources.?limits.orValue({}).exists(name, ${share}))`;
    // Nothing is exempt: a pod that the webhook skips could take one of HAMi's slices for a card.
    const matchConstraints = { resourceRules: NEW_PODS };
    const rules = mixedRules(mixed.labels, isSlice, hasHamiScheduler, MISSED);
    return denyingPolicy(HAMI_POLICY, { matchConstraints, matchConditions, ...rules });
  }
  const notExempt = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: exemptNamespaces };
  return denyingPolicy(HAMI_POLICY, {
    matchConstraints: {
      resourceRules: NEW_PODS,
      namespaceSelector: { matchExpressions: [NOT_IGNORED, notExempt] },
      objectSelector: { matchExpressions: [NOT_IGNORED] },
    },
    matchConditions,
    validations: [{ expression: hasHamiScheduler, message: MISSED }],
  });
}
