import { nvidiaSettings, ownHamiNodes, switchAt } from "../config/chart-settings";
import { INFRASTRUCTURE_NAMESPACES } from "../config/layers";
import {
  controlPlaneMembers,
  controlPlaneTolerations,
  HAMI_PLUGIN_LABEL,
  ON_CONTROL_PLANES,
  TOLERATE_ALL,
} from "../config/placement";
import type { Site } from "../config/site";
import { memberNodes } from "../config/topology";
import { configDigestAnnotation } from "../lib/digest";
import { mergeOverrides, valueAt } from "../lib/merge";
import type { Values } from ".";
import { withOverrides } from "./overrides";

/** The site's own entries lie over ours, node by node. Whole nodes are listed too, so that a switch restarts no other's plugin. */
function nodeList(site: Site): string {
  const own = new Map(ownHamiNodes(site.gpu.hami.values)?.map((entry) => [entry.name, entry]));
  const nodeconfig = memberNodes(site).flatMap(({ name, gpu }) =>
    gpu ? [{ name, operatingmode: "hami-core", devicesplitcount: gpu.splitCount, ...own.get(name) }] : [],
  );
  return JSON.stringify({ nodeconfig }, undefined, 2);
}

export function hamiValues(site: Site): Values {
  const own = site.gpu.hami.values;
  const { runtimeClassName, nvidiaDriverRoot, nvidiaHookPath } = nvidiaSettings(site.gpu.operator.values);
  const hookJobs = switchAt(own, "scheduler.certManager.enabled") === false;
  const ours = {
    scheduler: {
      // The chart's default is on a registry that is not mirrored, and its tag follows whoever renders it.
      kubeScheduler: {
        image: { registry: "registry.k8s.io", repository: "kube-scheduler", tag: site.versions.kubernetes },
      },
      // No GPU pod is admitted while none runs. They elect a leader, which the Service selects.
      replicas: switchAt(own, "scheduler.leaderElect") === false ? 1 : Math.min(2, controlPlaneMembers(site).length),
      // Spread out, eight small slices would leave a node no whole card.
      defaultSchedulerPolicy: { gpuSchedulerPolicy: "binpack" },
      // Keeps the scheduler off the GPU machines, and running while they are drained.
      nodeSelector: ON_CONTROL_PLANES,
      tolerations: controlPlaneTolerations(site),
      // A NodePort would open the webhook and the metrics to the whole network.
      service: { type: "ClusterIP" },
      // cert-manager renews the webhook's certificate. The chart's hook jobs would not.
      certManager: { enabled: true },
      patch: { enabled: hookJobs, ...(hookJobs && { tolerations: controlPlaneTolerations(site) }) },
      admissionWebhook: {
        // The chart cannot narrow the webhook to GPU pods, so Fail would stop every pod while HAMi is down.
        // The policy in manifests/hami-admission.ts refuses the GPU pods that the webhook missed.
        failurePolicy: "Ignore",
        whitelistNamespaces: INFRASTRUCTURE_NAMESPACES,
      },
    },
    devicePlugin: {
      nvidiaNodeSelector: { [HAMI_PLUGIN_LABEL.key]: HAMI_PLUGIN_LABEL.value },
      tolerations: TOLERATE_ALL,
      service: { type: "ClusterIP" },
      // With CDI, nvidia is not the default runtime.
      runtimeClassName,
      gpuOperatorToolkitReady: { enabled: true },
      // The GPU Operator runs that runtime in CDI mode, which cannot resolve the UUIDs that `envvar` passes.
      deviceListStrategy: "cdi-annotations",
      nvidiaDriverRoot,
      nvidiaHookPath,
      ...(site.gpu.canary && { updateStrategy: { type: "OnDelete" } }),
    },
  };
  const nodeConfiguration = { config: nodeList(site) };
  const values = mergeOverrides(withOverrides(site, ours, own), { devicePlugin: { nodeConfiguration } });
  // The plugin reads its node's settings only when it starts.
  const podAnnotations = configDigestAnnotation(valueAt(values, ["devicePlugin", "nodeConfiguration"]));
  return mergeOverrides(values, { devicePlugin: { podAnnotations } });
}
