// The Helm releases of storage and of the add-ons.
import { LOCAL_RELEASE, manifestsReleaseOf, NFS_RELEASE, type ReleaseName, releaseOf } from "../../config/apps/names";
import type { AddonSettings, LocalSettings, NfsSettings } from "../../config/apps/schema/charts";
import { controlPlaneTolerations } from "../../config/placement";
import { masked } from "../../config/secure-values";
import type { Overrides, Site } from "../../config/site";
import { localValues } from "../../manifests/apps/local";
import { nfsValues } from "../../manifests/apps/nfs";
import { manifestValues } from "../../manifests/apps/plain";

export interface AppChart {
  readonly name: string;
  readonly version: string;
  /** The publisher's archive, or its `oci://` name without a tag. */
  readonly source?: string;
}

export interface AppRelease {
  /** Where the stack file has it. */
  readonly section: string;
  readonly release: ReleaseName;
  /** Absent for an add-on's manifests, whose chart is gpuplane's own. */
  readonly chart?: AppChart;
  readonly values: Overrides;
  readonly rollBackFrom?: string;
}

export function nfsRelease(site: Site, nfs: NfsSettings): AppRelease {
  const [{ name }, { version, rollBackFrom }] = [NFS_RELEASE, nfs];
  const folder = `https://raw.githubusercontent.com/kubernetes-csi/${name}/master/charts/v${version}`;
  const chart = { name, version, source: `${folder}/${name}-${version}.tgz` };
  const values = nfsValues(nfs, controlPlaneTolerations(site));
  return { section: "storage.nfs", release: NFS_RELEASE, chart, values, rollBackFrom };
}

export function localRelease(site: Site, local: LocalSettings): AppRelease {
  const [{ name }, { version, rollBackFrom }] = [LOCAL_RELEASE, local];
  const chart = { name, version, source: `oci://ghcr.io/rancher/${name}/charts/${name}` };
  const values = localValues(local, controlPlaneTolerations(site));
  return { section: "storage.local", release: LOCAL_RELEASE, chart, values, rollBackFrom };
}

/** Its chart's, then its manifests'. `withSecrets` says what stands in the place of each `secure:` value. */
export function addonReleases(addon: AddonSettings, withSecrets: typeof masked = masked): AppRelease[] {
  const { name, chart = name, version, source, rollBackFrom, values, manifests } = withSecrets(addon);
  const section = `addons[${name}]`;
  const published = version && { name: chart, version, ...(source && { source }) };
  return [
    ...(published ? [{ section, release: releaseOf(addon), chart: published, values, rollBackFrom }] : []),
    ...(manifests.length > 0
      ? [{ section, release: manifestsReleaseOf(addon), values: manifestValues(manifests) }]
      : []),
  ];
}

/** Storage's, then each add-on's after those that it names. */
export function appReleases(site: Site): AppRelease[] {
  const { nfs, local, addons } = site.apps;
  const withEarlier = (name: string): typeof addons =>
    addons.flatMap((addon) => (addon.name === name ? [...addon.after.flatMap(withEarlier), addon] : []));
  return [
    ...(nfs ? [nfsRelease(site, nfs)] : []),
    ...(local ? [localRelease(site, local)] : []),
    ...[...new Set(addons.flatMap(({ name }) => withEarlier(name)))].flatMap((addon) => addonReleases(addon)),
  ];
}
