import { descend, isMapping } from "../../config/merge";
import type { Site } from "../../config/site";
import { connectXNodes, memberNodes } from "../../config/topology";
import { nicClusterPolicy } from "../../manifests/nic-cluster-policy";
import { rdmaPlugin } from "../../manifests/rdma-plugin";
import { nicClusterPolicySettings, rdmaPluginSettings } from "../../manifests/settings";
import type { WantedImage } from "./types";

const source = "versions.networkOperator";

function policyImages(site: Site): WantedImage[] {
  const settings = nicClusterPolicySettings(site);
  return [...descend(settings && nicClusterPolicy(settings))].flatMap(([path, part]): WantedImage[] => {
    if (!isMapping(part) || typeof part.image !== "string") return [];
    const reference = `${String(part.repository)}/${part.image}:${String(part.version)}`;
    const onConnectX = path.includes("ofedDriver") || path.includes("rdmaSharedDevicePlugin");
    const nodes = (onConnectX ? connectXNodes(site) : memberNodes(site)).map(({ name }) => name);
    if (!path.includes("ofedDriver")) return [{ reference, source, nodes }];
    return [{ reference, source: "rdma.connectXDriver.version", nodes, suffix: "system-architecture" }];
  });
}

function pluginImages(site: Site): WantedImage[] {
  const settings = rdmaPluginSettings(site);
  const nodes = settings?.nodes.map(({ name }) => name) ?? [];
  // Every node's objects name the same image.
  const objects = settings && rdmaPlugin({ ...settings, nodes: settings.nodes.slice(0, 1) });
  return [...descend(objects)].flatMap(([path, reference]) =>
    path.at(-1) === "image" && typeof reference === "string" ? [{ reference, source, nodes }] : [],
  );
}

/** Read out of the very objects that are applied, so that the two cannot differ. */
export function operandImages(site: Site): WantedImage[] {
  return [...policyImages(site), ...pluginImages(site)];
}
