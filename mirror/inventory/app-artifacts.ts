import { nodesThatHold } from "../../config/apps/fit";
import { NFS_RELEASE } from "../../config/apps/names";
import { type AddonSettings, NFS_VERSION, type NfsSettings } from "../../config/apps/schema/charts";
import type { Site } from "../../config/site";
import { valueAt } from "../../lib/merge";
import { parseReference } from "./types";

export interface AppChart {
  readonly name: string;
  readonly version: string;
  /** The publisher's archive, or its `oci://` name without a tag. */
  readonly source?: string;
}

export interface AppImage {
  readonly reference: string;
  /** Where it may run. */
  readonly nodes: readonly string[];
}

/** By their keys under `image` in the chart's values, with the tags of `NFS_VERSION`. */
const NFS_SIDECARS = {
  csiProvisioner: ["csi-provisioner", "v6.3.0"],
  csiResizer: ["csi-resizer", "v2.2.0"],
  livenessProbe: ["livenessprobe", "v2.19.0"],
  nodeDriverRegistrar: ["csi-node-driver-registrar", "v2.17.0"],
} as const;

export function nfsChart({ version }: NfsSettings): AppChart {
  const { name } = NFS_RELEASE;
  const folder = `https://raw.githubusercontent.com/kubernetes-csi/${name}/master/charts/v${version}`;
  return { name, version, source: `${folder}/${name}-${version}.tgz` };
}

export function addonChart({ name, chart = name, version, source }: AddonSettings): AppChart {
  return { name: chart, version, ...(source && { source }) };
}

/** The sidecars of another version than ours are known only where `values` gives their tags. */
export function nfsImages({ version, values }: NfsSettings): string[] {
  const written = (...path: string[]): string | undefined => {
    const value = valueAt(values, ["image", ...path]);
    return typeof value === "string" ? value : undefined;
  };
  const reference = (key: string, usualRepository: string, usualTag: string | undefined): string[] => {
    const [repository = usualRepository, tag = usualTag] = [written(key, "repository"), written(key, "tag")];
    const base = repository.startsWith("/") ? (written("baseRepo") ?? "registry.k8s.io") : "";
    return tag ? [`${base}${repository}:${tag}`] : [];
  };
  return [
    ...reference("nfs", "registry.k8s.io/sig-storage/nfsplugin", `v${version}`),
    ...Object.entries(NFS_SIDECARS).flatMap(([key, [name, tag]]) =>
      reference(key, `/sig-storage/${name}`, version === NFS_VERSION ? tag : undefined),
    ),
  ];
}

export function appCharts({ apps: { nfs, addons } }: Site): AppChart[] {
  return [...(nfs ? [nfsChart(nfs)] : []), ...addons.map(addonChart)];
}

/** Those of the NFS driver, the add-ons and the workspaces. An image may be listed twice. */
export function appImages(site: Site): AppImage[] {
  const { nfs, addons, workspaces, cluster } = site.apps;
  const everywhere = site.nodes.map(({ name }) => name);
  const on = (nodes: readonly string[], references: readonly string[]): AppImage[] =>
    references.map((text) => ({ reference: parseReference(text).reference, nodes }));
  return [
    ...on(everywhere, nfs ? nfsImages(nfs) : []),
    ...addons.flatMap(({ nodes, images }) => on(nodes.length > 0 ? nodes : everywhere, images)),
    ...workspaces.flatMap((workspace) => {
      const nodes = nodesThatHold(workspace, cluster).map(({ name }) => name);
      return on(nodes, [workspace.image]);
    }),
  ];
}
