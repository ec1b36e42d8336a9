import { CANARY_ANNOTATION, controlPlaneTolerations, TOLERATE_ALL } from "../config/placement";
import type { Site } from "../config/site";
import { gpuModes } from "../config/topology";
import { configDigestAnnotation } from "../lib/digest";
import { mergeOverrides, valueAt } from "../lib/merge";
import type { Values } from ".";
import { withOverrides } from "./overrides";

const OBEY_IMAGES = "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED";

/**
 * CUDA images ask for all cards in a variable, which the runtime obeys in a container that was given none.
 * Without CDI the device plugins name the cards in that same variable, so it must count.
 */
function withCardsConfined(values: Values): Values {
  const own = valueAt(values, ["toolkit", "env"]);
  const env: unknown[] = Array.isArray(own) ? own : [];
  if (valueAt(values, ["cdi", "enabled"]) === false || env.some((each) => valueAt(each, ["name"]) === OBEY_IMAGES))
    return values;
  return mergeOverrides(values, { toolkit: { env: [...env, { name: OBEY_IMAGES, value: "false" }] } });
}

export function gpuOperatorValues(site: Site): Values {
  const tolerations = controlPlaneTolerations(site);
  const ours = {
    // The hosts bring their own driver, which is also what lets a cluster mix operating systems.
    driver: { enabled: false },
    // CDI in both modes: runc stays the default runtime, a switch leaves the toolkit alone, and a systemd reload
    // takes no GPU from a running container. The NRI plugin would delete the RuntimeClass that HAMi needs.
    cdi: { enabled: true, nriPluginEnabled: false },
    // HAMi's plugin offers nvidia.com/gpu too.
    devicePlugin: { enabled: gpuModes(site).includes("whole") },
    // Cards are shared by HAMi or not at all, and the MIG manager may stop GPU clients to reconfigure them.
    migManager: { enabled: false },
    daemonsets: { tolerations: TOLERATE_ALL },
    operator: { tolerations },
    "node-feature-discovery": {
      master: { tolerations },
      // It tolerates nothing by default, and would keep the release waiting where every worker is tainted.
      gc: { tolerations },
      // Operands go only to nodes that this has labelled.
      worker: { tolerations: TOLERATE_ALL },
    },
  };
  const values = withCardsConfined(withOverrides(site, ours, site.gpu.operator.values));
  if (!site.gpu.canary) return values;
  // No pod is replaced until the ready step deletes the canary's.
  const [digest] = Object.values(configDigestAnnotation([site.versions.gpuOperator, values]));
  const annotations = { [CANARY_ANNOTATION]: digest };
  return mergeOverrides(values, { daemonsets: { updateStrategy: "OnDelete", annotations } });
}
