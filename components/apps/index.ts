import * as pulumi from "@pulumi/pulumi";
import { isShared } from "../../config/apps";
import { namespaceOf, objectName } from "../../config/apps/names";
import { packProfile } from "../../config/apps/profile";
import type { AddonSettings } from "../../config/apps/schema/charts";
import { LAYER_KEYS, LAYER_NAMES, type LayerKey, type LayerName, LAYERS } from "../../config/layers";
import type { Secrets } from "../../config/secrets";
import { revealed } from "../../config/secure-values";
import type { Site } from "../../config/site";
import type { Plan } from "../../hosts/plan";
import { cachedChartPath } from "../../mirror/charts";
import { addonReleases, type AppRelease, localRelease, nfsRelease } from "../../mirror/inventory/app-releases";
import type { Chart, LayerOptions } from "../layers/base/layer";
import type { ClusterShell } from "../layers/base/shell";
import type { AppOptions } from "./app";
import { Addon, LocalStorage, NfsStorage } from "./charts";
import { Route } from "./route";
import { Team, Users } from "./teams";
import { Workspace } from "./workspace";

export interface Foundation {
  readonly shell: ClusterShell;
  /** Clears Helm's records of a killed run. */
  readonly helm: pulumi.Resource;
  /** Every node has joined, and has its labels and taints. */
  readonly nodes: readonly pulumi.Resource[];
  /** CoreDNS answers. */
  readonly dns?: pulumi.Resource;
  /** For the add-ons' `secure:` values. */
  readonly secrets?: Secrets;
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

/** Storage and teams, then add-ons in the order that they name, then workspaces and routes. */
export function declareApps(site: Site, plan: Plan, foundation: Foundation, opts: LayerOptions): DeclaredApps {
  const { nfs, local, cluster } = site.apps;
  const { shell, helm, nodes, dns, layers, secrets = {} } = foundation;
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
  const chartOf = ({ release, chart, values }: AppRelease): Chart => ({
    path: cachedChartPath(site, chart),
    values,
    adopt: plan.layers.adoptApps.includes(release.name),
    revision: plan.layers.releaseRevisions[release.name],
  });

  const storage = [
    nfs && new NfsStorage("storage", { shell, settings: nfs, chart: chartOf(nfsRelease(site, nfs)) }, layerOptions()),
    local &&
      new LocalStorage(
        "local-storage",
        { shell, settings: local, chart: chartOf(localRelease(site, local)) },
        layerOptions(),
      ),
  ].filter((each) => each !== undefined);

  // They wait for few layers, so that a broken one cannot keep somebody's access from ending.
  const users = isShared(site) ? new Users(site, opts) : undefined;
  const teamOptions = { ...common, after: [...after, layers.cilium] };
  const teams = new Map(users && site.apps.teams.map((team) => [team.name, new Team(team, users, teamOptions)]));

  const made = new Map<string, Addon>();
  const edgesTo = (name: string): Edges => {
    if (isLayer(name)) return partsOf(name);
    return name === "storage" ? storage : site.apps.addons.filter((each) => each.name === name).map(addonOf);
  };
  const addonOf = (settings: AddonSettings): Addon => {
    const { name } = settings;
    const earlier = made.get(name);
    if (earlier) return earlier;
    const inClear = addonReleases(settings, (value) => revealed(value, secrets));
    const charts = addonReleases(settings).map(
      (each, index) =>
        [each.chart ? "chart" : "manifests", { ...chartOf(each), revealed: inClear[index]?.values }] as const,
    );
    const args = { shell, settings, ...Object.fromEntries(charts) };
    const addon = new Addon(name, args, layerOptions(...settings.after.flatMap(edgesTo)));
    made.set(name, addon);
    return addon;
  };
  const addons = site.apps.addons.map(addonOf);

  const workspaces = site.apps.workspaces.map((settings): [string, Workspace] => {
    const { name, gpu, rdma, ssh, volume, devices } = settings;
    const hasOwnClass =
      volume.enabled && volume.storageClass && ![nfs?.className, local?.className].includes(volume.storageClass);
    // An add-on's manifests may bring the claim or the Secret.
    const usesOthers = settings.mounts.some(({ claim }) => claim) || settings.imagePullSecrets.length > 0;
    const edges = [
      teams.get(namespaceOf(settings)),
      ...(gpu ? partsOf("gpu") : []),
      ...(rdma ? partsOf("rdma") : []),
      ...(ssh.service === "LoadBalancer" ? partsOf("loadBalancer") : []),
      ...(volume.enabled ? storage : []),
      ...(hasOwnClass || usesOthers || Object.keys(devices).length > 0 ? addons : []),
    ];
    const options = { ...appOptions(...edges), shell, runningPod: plan.layers.workspacePods[objectName(settings)] };
    return [name, new Workspace(name, { ...settings, cluster }, options)];
  });
  const routes = site.apps.routes.map((settings): [string, Route] => [
    settings.name,
    new Route(settings.name, { ...settings, cluster }, appOptions(layers.gateway, teams.get(settings.namespace))),
  ]);

  return {
    resources: [
      ...storage,
      ...(users ? [users] : []),
      ...teams.values(),
      ...addons,
      ...[...workspaces, ...routes].map(([, each]) => each),
    ],
    outputs: { clusterProfile: packProfile(cluster), ...outputsOf(workspaces, routes) },
  };
}
