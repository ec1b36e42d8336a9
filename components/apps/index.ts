import * as pulumi from "@pulumi/pulumi";
import { NFS_RELEASE, objectName } from "../../config/apps/names";
import { packProfile } from "../../config/apps/profile";
import type { AddonSettings } from "../../config/apps/schema/charts";
import { LAYER_KEYS, LAYER_NAMES, type LayerKey, type LayerName, LAYERS } from "../../config/layers";
import { controlPlaneTolerations } from "../../config/placement";
import type { Overrides, Site } from "../../config/site";
import type { Plan } from "../../hosts/plan";
import { nfsValues } from "../../manifests/apps/nfs";
import { cachedChartPath } from "../../mirror/charts";
import { addonChart, type AppChart, nfsChart } from "../../mirror/inventory/app-artifacts";
import type { Chart, LayerOptions } from "../layers/base/layer";
import type { ClusterShell } from "../layers/base/shell";
import type { AppOptions } from "./app";
import { Addon, NfsStorage } from "./charts";
import { Route } from "./route";
import { Workspace } from "./workspace";

export interface Foundation {
  readonly shell: ClusterShell;
  /** Clears Helm's records of a killed run. */
  readonly helm: pulumi.Resource;
  /** Every node has joined, and has its labels and taints. */
  readonly nodes: readonly pulumi.Resource[];
  /** CoreDNS answers. */
  readonly dns?: pulumi.Resource;
  /** Absent where a layer is off. */
  readonly layers: Readonly<Partial<Record<LayerName, pulumi.Resource>>>;
}

export interface DeclaredApps {
  readonly resources: readonly pulumi.Resource[];
  readonly outputs: Readonly<Record<string, unknown>>;
}

type Edges = (pulumi.Resource | undefined)[];

/** A layer of the stack file works only with these as well, which are other sections'. */
const ALSO: Partial<Record<LayerKey, LayerName>> = { loadBalancer: "l2Policy", rdma: "nicClusterPolicy" };

function isLayer(name: string): name is LayerKey {
  return LAYER_KEYS.some((key) => key === name);
}

function outputsOf(workspaces: [string, Workspace][], routes: [string, Route][]): Record<string, unknown> {
  const passwords = workspaces.flatMap(([name, { password }]) => (password ? [[name, password] as const] : []));
  const logins = workspaces.map(([name, { namespace, ssh, sshCommands }]) => [name, { namespace, ssh, sshCommands }]);
  return {
    ...(workspaces.length > 0 && { workspaces: Object.fromEntries(logins) as unknown }),
    ...(passwords.length > 0 && { workspacePasswords: pulumi.secret(Object.fromEntries(passwords)) }),
    ...(routes.length > 0 && { routes: Object.fromEntries(routes.map(([name, { url }]) => [name, url])) }),
  };
}

/** Storage, then add-ons in the order that they name, then workspaces and routes. */
export function declareApps(site: Site, plan: Plan, foundation: Foundation, opts: LayerOptions): DeclaredApps {
  const { nfs, cluster } = site.apps;
  const { shell, helm, nodes, dns, layers } = foundation;
  const partsOf = (key: LayerKey): Edges =>
    LAYER_NAMES.filter((name) => LAYERS[name].section === key || ALSO[key] === name).map((name) => layers[name]);
  const { after = [], ...common } = opts;
  const podsRun = [...after, ...nodes, layers.cilium, layers.coreDns, dns];
  const layerOptions = (...edges: Edges): LayerOptions => ({ ...common, after: [...podsRun, helm, ...edges] });
  const appOptions = (...edges: Edges): AppOptions => ({
    ...common,
    dependsOn: [...podsRun, ...edges].filter((edge) => edge !== undefined),
    quiet: true,
  });
  const chartOf = (release: string, chart: AppChart, values: Overrides): Chart => ({
    path: cachedChartPath(site, chart),
    values,
    adopt: plan.layers.adoptApps.includes(release),
    revision: plan.layers.releaseRevisions[release],
  });

  const nfsDriver = nfs && chartOf(NFS_RELEASE.name, nfsChart(nfs), nfsValues(nfs, controlPlaneTolerations(site)));
  const storage = nfsDriver && new NfsStorage("storage", { shell, settings: nfs, chart: nfsDriver }, layerOptions());

  const made = new Map<string, Addon>();
  const edgesTo = (name: string): Edges => {
    if (isLayer(name)) return partsOf(name);
    return name === "storage" ? [storage] : site.apps.addons.filter((each) => each.name === name).map(addonOf);
  };
  const addonOf = (settings: AddonSettings): Addon => {
    const { name, values } = settings;
    const args = { shell, settings, chart: chartOf(name, addonChart(settings), values) };
    const addon = made.get(name) ?? new Addon(name, args, layerOptions(...settings.after.flatMap(edgesTo)));
    made.set(name, addon);
    return addon;
  };
  const addons = site.apps.addons.map(addonOf);

  const workspaces = site.apps.workspaces.map((settings): [string, Workspace] => {
    const { name, gpu, rdma, ssh, volume, devices } = settings;
    const hasOwnClass = volume.enabled && (volume.storageClass ?? nfs?.className) !== nfs?.className;
    const edges = [
      ...(gpu ? partsOf("gpu") : []),
      ...(rdma ? partsOf("rdma") : []),
      ...(ssh.service === "LoadBalancer" ? partsOf("loadBalancer") : []),
      ...(volume.enabled ? [storage] : []),
      ...(hasOwnClass || Object.keys(devices).length > 0 ? addons : []),
    ];
    const options = { ...appOptions(...edges), shell, runningPod: plan.layers.workspacePods[objectName(settings)] };
    return [name, new Workspace(name, { ...settings, cluster }, options)];
  });
  const routes = site.apps.routes.map((settings): [string, Route] => [
    settings.name,
    new Route(settings.name, { ...settings, cluster }, appOptions(layers.gateway)),
  ]);

  return {
    resources: [...(storage ? [storage] : []), ...addons, ...[...workspaces, ...routes].map(([, each]) => each)],
    outputs: { clusterProfile: packProfile(cluster), ...outputsOf(workspaces, routes) },
  };
}
