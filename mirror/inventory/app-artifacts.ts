import { nodesThatHold } from "../../config/apps/fit";
import { type LocalSettings, NFS_VERSION, type NfsSettings } from "../../config/apps/schema/charts";
import type { Site } from "../../config/site";
import { valueAt } from "../../lib/merge";
import { localValues } from "../../manifests/apps/local";
import { imagesIn, type RenderedImages } from "./charts/rendered";
import { parseReference, type UnresolvedImage } from "./types";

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

function localImages(local: LocalSettings): string[] {
  const values = localValues(local, []);
  const text = (...path: string[]): string => String(valueAt(values, path));
  return ["image", "helperImage"].map((key) => `${text(key, "repository")}:${text(key, "tag")}`);
}

/** Those of storage, the add-ons and the workspaces. An image may be listed twice. */
export function appImages(site: Site, rendered: RenderedImages = {}): AppImage[] {
  const { nfs, local, addons, workspaces, cluster } = site.apps;
  const everywhere = site.nodes.map(({ name }) => name);
  const on = (nodes: readonly string[], references: readonly string[]): AppImage[] =>
    references.map((text) => ({ reference: parseReference(text).reference, nodes }));
  return [
    ...on(everywhere, [...(nfs ? nfsImages(nfs) : []), ...(local ? localImages(local) : [])]),
    ...addons.flatMap(({ name, nodes, images, manifests }) => {
      const ofChart = Object.hasOwn(rendered, name) && typeof rendered[name] === "object" ? rendered[name] : [];
      return on(nodes.length > 0 ? nodes : everywhere, [...images, ...ofChart, ...imagesIn(manifests)]);
    }),
    ...workspaces.flatMap((workspace) => {
      const nodes = nodesThatHold(workspace, cluster).map(({ name }) => name);
      return on(nodes, [workspace.image]);
    }),
  ];
}

/** The add-ons whose charts could not be rendered. One that lists its `images` is taken at its word. */
export function unrenderedAddons({ apps }: Site, rendered: RenderedImages = {}): UnresolvedImage[] {
  return apps.addons.flatMap(({ name, images }) => {
    const failure = rendered[name];
    if (typeof failure !== "string" || images.length > 0) return [];
    const reason = `Its chart was not rendered (${failure.trim().split("\n")[0]}). Mend that, or list them in its \`images\`.`;
    return [{ name: `the images of the add-on ${name}`, reason }];
  });
}
