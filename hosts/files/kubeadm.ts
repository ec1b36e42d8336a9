import type { Site, SiteNode } from "../../config/site";
import { API_PORT, isControlPlane } from "../../config/topology";
import { nodeTaints } from "../node-labels";
import { CRI_SOCKET } from "./containerd";
import { controlPlaneComponents } from "./control-plane";
import { type HostFile, yamlFile } from "./host-file";
import { KUBELET_BASE } from "./kubelet";

const API_VERSION = "kubeadm.k8s.io/v1beta4";

function nodeRegistration(site: Site, node: SiteNode): object {
  return {
    name: node.name,
    criSocket: CRI_SOCKET,
    taints: nodeTaints(site, node),
    ignorePreflightErrors: site.cluster.ignorePreflightErrors,
  };
}

/** Without this, kubeadm and etcd take the address of the default route's interface. */
function localAPIEndpoint(node: SiteNode): object {
  return { advertiseAddress: node.address, bindPort: API_PORT };
}

/** Every control plane gets it: which of them runs init is decided from the hosts. */
export function initFile(site: Site, node: SiteNode): HostFile {
  const { cluster } = site;
  return yamlFile("/etc/gpuplane/kubeadm-init.yaml", [
    {
      apiVersion: API_VERSION,
      kind: "InitConfiguration",
      localAPIEndpoint: localAPIEndpoint(node),
      nodeRegistration: nodeRegistration(site, node),
      // Nobody uses init's token: each join gets its own.
      bootstrapTokens: [{ ttl: "1m0s" }],
    },
    {
      apiVersion: API_VERSION,
      kind: "ClusterConfiguration",
      clusterName: cluster.name,
      kubernetesVersion: site.versions.kubernetes,
      controlPlaneEndpoint: `${cluster.apiAddress}:${API_PORT}`,
      ...controlPlaneComponents(site),
      certificateValidityPeriod: `${cluster.certificateDays * 24}h`,
      networking: { podSubnet: cluster.podCidr, serviceSubnet: cluster.serviceCidr, dnsDomain: cluster.dnsDomain },
      // Cilium replaces kube-proxy. Unlike a skipped phase, this also holds for a later kubeadm upgrade.
      proxy: { disabled: true },
    },
    KUBELET_BASE,
  ]);
}

/** The step fills in the credentials, in a copy that never reaches the disk. */
export function joinFile(site: Site, node: SiteNode): HostFile {
  const controlPlane = { localAPIEndpoint: localAPIEndpoint(node), certificateKey: "@CERTIFICATE_KEY@" };
  return yamlFile("/etc/gpuplane/kubeadm-join.yaml", [
    {
      apiVersion: API_VERSION,
      kind: "JoinConfiguration",
      discovery: {
        bootstrapToken: {
          apiServerEndpoint: `${site.cluster.apiAddress}:${API_PORT}`,
          token: "@TOKEN@",
          caCertHashes: ["@CA_HASH@"],
        },
      },
      nodeRegistration: nodeRegistration(site, node),
      ...(isControlPlane(node) ? { controlPlane } : {}),
    },
  ]);
}
