import { argumentPaths, COMPONENTS } from "../../../config/argument-paths";
import { kubeletOverridesOf } from "../../../config/nodes/kubelet";
import { formatPath } from "../../../config/problems";
import type { Site, SiteNode } from "../../../config/site";
import { isControlPlane } from "../../../config/topology";
import { oncePer } from "../../../lib/collections";
import { descend, type Path, valueAt } from "../../../lib/merge";
import { AUDIT_POLICY } from "../../files/control-plane";

interface NamedFile {
  readonly key: string;
  readonly path: string;
}

/** kubelet's fields and containerd's keys that name a file to read or run. */
const FILE_KEY =
  /File$|_file$|^(base_runtime_spec|runtime_path|conf_template|BinaryName|ConfigPath|tls_(ca|cert|key))$/;

/** By kubeadm, kubelet, NVIDIA's toolkit and our steps. */
const MADE_LATER = [
  /^\/etc\/kubernetes\/pki\/(etcd\/)?(ca|sa|server|peer|(apiserver|front-proxy|healthcheck)(-ca|(-etcd|-kubelet)?-client)?)\.(crt|key|pub)$/,
  /^\/etc\/kubernetes\/(pki\/encryption\.yaml|((super-)?admin|kubelet|scheduler|controller-manager)\.conf)$/,
  /^\/var\/lib\/kubelet\/pki\/kubelet[-.]/,
  /\/toolkit\/nvidia-[^/]*$/,
  /^\/usr\/local\/s?bin\/(runc|containerd-shim-runc-v2)$/,
];

function toCheck(files: readonly NamedFile[]): NamedFile[] {
  const isMadeLater = (path: string): boolean =>
    path === AUDIT_POLICY.path || MADE_LATER.some((each) => each.test(path));
  return files.filter(({ path }) => path.startsWith("/") && !isMadeLater(path));
}

function filesIn(settings: unknown, root: Path): (NamedFile & { at: Path })[] {
  return [...descend(settings, root)].flatMap(([at, path]) =>
    typeof path === "string" && FILE_KEY.test(String(at.at(-1))) ? [{ key: formatPath(at), path, at }] : [],
  );
}

const ofSite = oncePer(({ cluster, containerd }: Site) => {
  const ofArguments = COMPONENTS.flatMap((component) =>
    argumentPaths(cluster[`${component}Args`]).flatMap(({ argument, path, writesIn }) =>
      writesIn ? [] : [{ key: `cluster.${component}Args.${argument}`, path }],
    ),
  );
  // A further runtime is run only for pods that ask for it, so only their nodes need it.
  const isOptional = (at: Path): boolean => at.includes("runtimes") && !at.includes("runc");
  const ofContainerd = filesIn(containerd.config, ["containerd", "config"]);
  return {
    everyNode: toCheck(ofContainerd.filter(({ at }) => !isOptional(at) || at.includes("base_runtime_spec"))),
    controlPlanes: toCheck(ofArguments),
  };
});

function ofKubelet(site: Site, node: SiteNode): NamedFile[] {
  return filesIn(kubeletOverridesOf(site, node), ["kubelet"]).map(({ key, path, at }) => ({
    key: `${valueAt(node, at) === undefined ? "cluster" : "nodes[]"}.${key}`,
    path,
  }));
}

/** The files that the stack file's settings make this node read, and that its owner must have put there. */
export function namedFiles(site: Site, node: SiteNode): NamedFile[] {
  const { everyNode, controlPlanes } = ofSite(site);
  return [...toCheck(ofKubelet(site, node)), ...everyNode, ...(isControlPlane(node) ? controlPlanes : [])];
}
