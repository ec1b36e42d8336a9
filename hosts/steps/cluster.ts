import { NAMESPACES } from "../../config/layers";
import { TOLERATE_ALL } from "../../config/placement";
import type { Site, SiteNode } from "../../config/site";
import { pauseImage } from "../../mirror/layout";
import { nodeLabels, nodeTaints, taintText } from "../node-labels";
import { type Step, withNeeds } from "./step";

/** Finds a GPU, a slice or a MIG device in a container's limits, as kubectl prints them. For awk and JavaScript alike. */
export const GPU_LIMIT = '"nvidia[.]com/(gpu|mig)[^"]*":"[1-9]';

export function drainParameters({ cluster }: Site): Step["parameters"] {
  return { DRAIN_SECONDS: cluster.drainTimeoutSeconds, GPU_LIMIT };
}

/** For a step that may have to change every Node of the largest site, one after the other. */
export const EACH_NODE_SECONDS = 2400;

/** A step that runs on any healthy control plane and changes only the cluster. */
export function clusterStep(
  name: string,
  source: string,
  parameters: Step["parameters"],
  timeoutSeconds: number = 900,
): Step {
  return { name, sources: withNeeds(`cluster/${source}`), parameters, timeoutSeconds, changesHost: false };
}

function about(node: SiteNode): Step["parameters"] {
  return { NODE_NAME: node.name, NODE_ADDRESS: node.address, ROLE: node.role };
}

export function ticketStep(node: SiteNode): Step {
  return clusterStep(`ticket-${node.name}`, "ticket", about(node));
}

export function releaseNodeStep(site: Site, node: SiteNode): Step {
  return clusterStep(
    `release-${node.name}`,
    "release-node",
    { ...about(node), STATE: node.state, ...drainParameters(site) },
    site.cluster.drainTimeoutSeconds + 1800,
  );
}

export function forgetNodeStep(node: SiteNode): Step {
  return clusterStep(`forget-${node.name}`, "forget-node", about(node));
}

export function labelsAndTaintsStep(site: Site): Step {
  return clusterStep(
    "node-marks",
    "node-marks",
    {
      NODES: site.nodes.map((node) => node.name),
      NODE_LABELS: site.nodes.flatMap((node) =>
        Object.entries(nodeLabels(node)).map(([key, value]) => `${node.name} ${key}=${value}`),
      ),
      NODE_TAINTS: site.nodes.flatMap((node) =>
        nodeTaints(site, node).map((taint) => `${node.name} ${taintText(taint)}`),
      ),
    },
    EACH_NODE_SECONDS,
  );
}

export function podNetworkStep(site: Site): Step {
  const labels = { app: "gpuplane-network-probe" };
  const probes = {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name: labels.app, namespace: NAMESPACES.cilium },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          automountServiceAccountToken: false,
          terminationGracePeriodSeconds: 0,
          tolerations: TOLERATE_ALL,
          containers: [{ name: "probe", image: pauseImage(site.versions) }],
        },
      },
    },
  };
  return clusterStep(
    "pod-network",
    "pod-network",
    {
      NODES: site.nodes.map((node) => node.name),
      PROBE_MANIFEST: JSON.stringify(probes),
      READY_SECONDS: site.cluster.layerTimeoutSeconds,
    },
    site.cluster.layerTimeoutSeconds + 480,
  );
}

/** Once the API answers again, it deletes the Secrets that are named. */
export function awaitApiStep(secrets?: { readonly namespace: string; readonly selector: string }): Step {
  const parameters = { NAMESPACE: secrets?.namespace ?? "", SELECTOR: secrets?.selector ?? "" };
  return clusterStep("await-api", "await-api", parameters, 420);
}

export const END_WAITS_STEP: Step = clusterStep("end-waits", "end-waits", {}, 10);
