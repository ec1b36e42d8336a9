import { switchAt } from "../config/chart-settings";
import { controlPlaneTolerations, ON_CONTROL_PLANES } from "../config/placement";
import type { Site } from "../config/site";
import { configDigestAnnotation } from "../lib/digest";
import { mergeOverrides } from "../lib/merge";
import type { Values } from ".";
import { withOverrides } from "./overrides";

export function certManagerValues(site: Site): Values {
  // Its webhook must outlast a drain of the workers. The chart takes this four times.
  const placement = { nodeSelector: ON_CONTROL_PLANES, tolerations: controlPlaneTolerations(site) };
  const listenerSets =
    switchAt(site.certManager.values, "config.gatewayAPI.enableListenerSet") ?? site.gateway?.listenerSets ?? false;
  const ours = {
    // Deleting the CRDs would delete every team's Certificates.
    crds: { enabled: true, keep: true },
    config: {
      // The controller does not start if this is on and the CRDs are missing.
      gatewayAPI: { enabled: site.gatewayApi.enabled, ...(listenerSets && { enableListenerSet: true }) },
      // A ListenerSet gets its certificate only with both the setting and the gate.
      ...(listenerSets && { featureGates: { ListenerSets: true } }),
    },
    ...placement,
    webhook: placement,
    cainjector: placement,
    startupapicheck: placement,
  };
  const values = withOverrides(site, ours, site.certManager.values);
  // The controller reads `config` only when it starts.
  return mergeOverrides(values, { podAnnotations: configDigestAnnotation(values.config) });
}
