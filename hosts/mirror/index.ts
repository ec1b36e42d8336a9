import { RELEASES } from "../../config/layers";
import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import type { Finding } from "../../lib/finding";
import { cacheCharts, cacheChartsOffline, cacheManifestsChart, chartsAreCached } from "../../mirror/charts";
import { type Access, checkMirror } from "../../mirror/checks";
import { type HostNeeds, installs } from "../../mirror/checks/needs";
import { CACHE_FOLDER } from "../../mirror/files/cache";
import { type DirectoryListing, DirectorySource } from "../../mirror/files/directory";
import { effectiveValues } from "../../mirror/inventory/charts";
import { readCharts } from "../../mirror/inventory/charts/archive";
import { daemonSetImages } from "../../mirror/inventory/charts/cilium";
import { chartFiles, fileInventory } from "../../mirror/inventory/files";
import type { FileArtifact } from "../../mirror/inventory/types";
import { bundleDirectory } from "../../mirror/layout";
import { clusterOf, presentHosts } from "../plan/members";
import { runAsRoot } from "../ssh/session";
import type { Facts } from "../survey/facts";
import { directoryScript, parseDirectory } from "./directory";
import { pendingInstalls } from "./needs";

const DIRECTORY_SECONDS = 600;

export interface MirrorHost {
  readonly node: SiteNode;
  readonly needs: HostNeeds;
}

async function listDirectory(
  site: Site,
  secrets: Secrets,
  node: SiteNode,
  files: readonly FileArtifact[],
): Promise<DirectoryListing | Finding> {
  const script = directoryScript(site, files);
  const result = await runAsRoot(site, node, secrets, script, DIRECTORY_SECONDS);
  return result.ok ? parseDirectory(result.stdout) : result.finding;
}

/** The charts and CRDs are read on the first, so that is a control plane. */
function inOrder<T extends { readonly node: SiteNode }>(hosts: readonly T[]): T[] {
  return [...hosts].sort((a, b) => Number(isControlPlane(b.node)) - Number(isControlPlane(a.node)));
}

/** Checks the mirror for these hosts, and on them where it is a directory. */
export async function checkMirrorFor(
  site: Site,
  secrets: Secrets,
  hosts: readonly MirrorHost[],
  access: Pick<Access, "cacheFolder" | "onInventory" | "warm" | "render">,
): Promise<Finding[]> {
  const listed = await Promise.all(
    inOrder(bundleDirectory(site.mirror) ? hosts : []).map(async ({ node, needs }, index) => {
      const files = fileInventory(site, [needs.architecture]).filter((file) =>
        file.architecture ? installs(needs, file) : index === 0,
      );
      return [node.name, await listDirectory(site, secrets, node, files)] as const;
    }),
  );
  const failures = listed.flatMap(([, result]) => ("found" in result ? [result] : []));
  if (failures.length > 0) return failures;
  const directories = new Map(listed.flatMap(([name, result]) => ("found" in result ? [] : [[name, result] as const])));
  const needs = { hosts: Object.fromEntries(hosts.map((host) => [host.node.name, host.needs])) };
  return checkMirror(site, needs, { ...access, password: secrets.mirrorPassword, secrets, directories });
}

/** Checks what this run is about to need. */
export function checkArtifacts(
  site: Site,
  secrets: Secrets,
  facts: Facts,
  render?: Access["render"],
): Promise<Finding[]> {
  const hosts = presentHosts(facts).flatMap((host) => {
    const { arch: architecture, system } = host.machine;
    return architecture
      ? [{ node: host.node, needs: { architecture, system, installs: pendingInstalls(site, host) } }]
      : [];
  });
  if (hosts.length === 0) return Promise.resolve([]);
  return checkMirrorFor(site, secrets, hosts, { cacheFolder: CACHE_FOLDER, render });
}

/** Leaves every chart, the add-ons' too, at its `cachedChartPath`. */
export async function fetchCharts(site: Site, secrets: Secrets, facts: Facts): Promise<void> {
  const [host] = inOrder(presentHosts(facts));
  cacheManifestsChart(site);
  if (await chartsAreCached(site)) return;
  // Until a cluster exists, the provider does not open a chart.
  if (!host) return facts.stack?.hadCluster ? cacheChartsOffline(site) : undefined;
  if (!bundleDirectory(site.mirror)) return cacheCharts(site, { password: secrets.mirrorPassword });
  const listing = await listDirectory(site, secrets, host.node, chartFiles(site));
  if ("found" in listing) throw new Error(`${listing.found} ${listing.remedy}`);
  return cacheCharts(site, { directory: new DirectorySource(site, listing) });
}

/** Cilium's, when its version changes: a node would pull them only after its old agent and Envoy have gone. */
export async function imagesToStage(site: Site, facts: Facts): Promise<string[]> {
  const { namespace, name } = RELEASES.cilium;
  const running = { ...clusterOf(facts)?.chartVersions, ...facts.stack?.chartVersions }[`${namespace}/${name}`];
  if (!site.cilium.enabled || !running || running === site.versions.cilium) return [];
  const values = effectiveValues(site, "cilium", await readCharts(site, CACHE_FOLDER));
  return daemonSetImages(values).flatMap((image) => (image ? [image.reference] : []));
}
