import { secureKey } from "../../config/secure-values";
import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { kubeVipImage } from "../../mirror/layout";
import { kubernetesFiles } from "../files";
import { NVIDIA_DROP_IN, OPEN_FILES, REGISTRY_DIR, runtimeFiles } from "../files/containerd";
import type { Action, HostFile } from "../files/host-file";
import { kubeletConfiguration, sizedReservations } from "../files/kubelet";
import { drainParameters } from "./cluster";
import { addresses } from "./control-plane";
import { DOWNLOAD_SECRETS, kubernetesDownloads, runtimeDownloads } from "./mirror";
import { digestOf, type Step, withNeeds } from "./step";

const INSTALL_SECONDS = 1800;

function causing(action: Action, files: readonly HostFile[], parameters: readonly string[] = []): string {
  return digestOf([
    ...files.filter((file) => file.actions?.includes(action)).map((file) => file.content),
    ...parameters,
  ]);
}

function runtimeVersions({ versions }: Site): Record<string, string> {
  const { containerd, runc, crictl, cniPlugins } = versions;
  return { "drain.containerd": containerd, "drain.runc": runc, crictl, cniPlugins };
}

/** kubeadm and kubectl follow the cluster even where the kubelet is held back. */
function kubernetesVersions({ versions }: Site): Record<string, string> {
  return { "drain.kubelet": versions.kubernetes, tools: versions.kubernetes };
}

function about(site: Site, node: SiteNode): Step["parameters"] {
  const ofControlPlane = { KUBE_VIP_IMAGE: kubeVipImage(site.versions), ...addresses(site, node) };
  return { NODE_NAME: node.name, ROLE: node.role, HOLD: node.hold, ...(isControlPlane(node) && ofControlPlane) };
}

export function runtimeStep(site: Site, node: SiteNode): Step {
  const files = runtimeFiles(site);
  const logins = site.registries.flatMap(({ name, username, password }) =>
    password ? [{ path: `${REGISTRY_DIR}/${name}/hosts.toml`, username, key: secureKey(password) }] : [],
  );
  return {
    name: "runtime",
    sources: withNeeds("host/runtime"),
    changesHost: true,
    timeoutSeconds: INSTALL_SECONDS + site.cluster.drainTimeoutSeconds,
    secrets: [...DOWNLOAD_SECRETS, ...logins.map(({ key }) => key)],
    files,
    notes: {
      ...runtimeVersions(site),
      "restart.containerd": causing("restart-containerd", files),
      "unit.containerd": causing("reload-systemd", files),
      "newPods.LimitNOFILE": String(OPEN_FILES),
    },
    parameters: {
      NODE_NAME: node.name,
      HOLD: node.hold,
      KUBELET_VERSION: site.versions.kubernetes,
      NVIDIA_DROP_IN,
      REGISTRY_LOGINS: logins.map(({ path, username, key }) => `${path} ${username} ${key}`),
      ...drainParameters(site),
      ...runtimeDownloads(site),
    },
  };
}

export function kubeletStep(site: Site, node: SiteNode): Step {
  const files = kubernetesFiles(site, node);
  const shares = sizedReservations(site, node).map(({ field, resource, unit, least, each, most }) =>
    [field, resource, unit, least, each, most].join(" "),
  );
  return {
    name: "kubelet",
    sources: withNeeds(`host/kubelet-on-${node.role}`, "host/kubelet"),
    changesHost: true,
    timeoutSeconds: INSTALL_SECONDS + site.cluster.drainTimeoutSeconds,
    secrets: DOWNLOAD_SECRETS,
    files,
    notes: {
      ...kubernetesVersions(site),
      "restart.kubelet": causing("restart-kubelet", files, shares),
      "unit.kubelet": causing("reload-systemd", files),
      "newPods.singleProcessOOMKill": String(kubeletConfiguration(site, node).singleProcessOOMKill),
    },
    parameters: {
      ...about(site, node),
      SIZED_RESERVATIONS: shares,
      IGNORED_PREFLIGHT: site.cluster.ignorePreflightErrors.join(","),
      ...drainParameters(site),
      ...kubernetesDownloads(site),
    },
  };
}

export function stageStep(site: Site, node: SiteNode, images: readonly string[] = []): Step {
  return {
    name: "stage",
    sources: withNeeds("host/stage"),
    changesHost: true,
    timeoutSeconds: INSTALL_SECONDS,
    secrets: DOWNLOAD_SECRETS,
    files: runtimeFiles(site),
    notes: { ...runtimeVersions(site), ...kubernetesVersions(site) },
    parameters: {
      ...about(site, node),
      IMAGES: images,
      ...runtimeDownloads(site),
      ...kubernetesDownloads(site),
    },
  };
}
