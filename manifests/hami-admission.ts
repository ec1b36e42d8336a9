import { HAMI_POLICY, HAMI_SCHEDULER } from "../config/placement";
import { denyingPolicy } from "./admission";
import type { KubernetesObject } from "./object";

export interface HamiAdmissionSettings {
  /** The same that HAMi's webhook skips. */
  readonly exemptNamespaces: readonly string[];
  /** Default: the chart's. */
  readonly schedulerName?: string;
}

const NOT_IGNORED = { key: "hami.io/webhook", operator: "NotIn", values: ["ignore"] };
const GPU_RESOURCES = ["gpu", "gpumem", "gpumem-percentage", "gpucores"].map((name) => `nvidia.com/${name}`);

const HAS_GPU = `has(c.resources) && has(c.resources.limits) && c.resources.limits.exists(name, name in ${JSON.stringify(GPU_RESOURCES)})`;
const ASKS_FOR_GPU = `(object.spec.containers + object.spec.?initContainers.orValue([])).exists(c, ${HAS_GPU})`;

/**
 * Makes HAMi fail closed for GPU pods alone. Its webhook fails open, and moves every GPU pod that it sees to HAMi's
 * scheduler. So a GPU pod with any other scheduler was missed or skipped, and would never get its device.
 */
export function hamiAdmission({
  exemptNamespaces,
  schedulerName = HAMI_SCHEDULER,
}: HamiAdmissionSettings): KubernetesObject[] {
  const notExempt = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: exemptNamespaces };
  return denyingPolicy(HAMI_POLICY, {
    matchConstraints: {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
      namespaceSelector: { matchExpressions: [NOT_IGNORED, notExempt] },
      objectSelector: { matchExpressions: [NOT_IGNORED] },
    },
    matchConditions: [{ name: "asks-for-gpu", expression: ASKS_FOR_GPU }],
    validations: [
      {
        expression: `object.spec.schedulerName == ${JSON.stringify(schedulerName)}`,
        message:
          "This pod asks for a GPU, but HAMi's webhook did not assign it to HAMi's scheduler, so it would never start. " +
          "Name no other scheduler, and check that hami-scheduler is running, then create the pod again.",
      },
    ],
  });
}
