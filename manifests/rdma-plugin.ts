import { NAMESPACES } from "../config/layers";
import { TOLERATE_ALL } from "../config/placement";
import { configDigestAnnotation } from "../lib/digest";
import {
  MELLANOX_REPOSITORY,
  operandTag,
  RDMA_PLUGIN_IMAGE,
  type RdmaNic,
  rdmaPluginConfig,
  type RdmaResource,
} from "./mellanox";
import type { KubernetesObject } from "./object";

export interface RdmaPluginSettings extends RdmaResource {
  /** The Network Operator release whose image is run. The operator itself is not needed. */
  readonly operatorVersion: string;
  readonly nodes: readonly (RdmaNic & { readonly name: string })[];
}

const HOST_PATHS = Object.entries({
  "device-plugins": "/var/lib/kubelet/device-plugins",
  "plugins-registry": "/var/lib/kubelet/plugins_registry",
  devices: "/dev/",
});

function podSpec(node: string, configMap: string, image: string): Record<string, unknown> {
  const onNode = { matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] };
  return {
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onNode] } } },
    tolerations: TOLERATE_ALL,
    priorityClassName: "system-node-critical",
    // It finds the NICs among the host's interfaces, and never talks to the API.
    hostNetwork: true,
    automountServiceAccountToken: false,
    containers: [
      {
        name: "rdma-plugin",
        image,
        command: ["/bin/k8s-rdma-shared-dp"],
        securityContext: { privileged: true },
        volumeMounts: [
          ...HOST_PATHS.map(([name, mountPath]) => ({ name, mountPath })),
          { name: "config", mountPath: "/k8s-rdma-shared-dev-plugin", readOnly: true },
        ],
      },
    ],
    volumes: [
      ...HOST_PATHS.map(([name, path]) => ({ name, hostPath: { path } })),
      { name: "config", configMap: { name: configMap } },
    ],
  };
}

/** A ConfigMap and a DaemonSet for each node, since each has its own NICs and a change should restart only its pod. */
export function rdmaPlugin(settings: RdmaPluginSettings): KubernetesObject[] {
  const image = `${MELLANOX_REPOSITORY}/${RDMA_PLUGIN_IMAGE}:${operandTag(settings.operatorVersion)}`;
  return settings.nodes.flatMap((node) => {
    const labels = { "app.kubernetes.io/name": "rdma-plugin", "app.kubernetes.io/instance": node.name };
    const metadata = { name: `rdma-plugin-${node.name}`, namespace: NAMESPACES.rdmaPlugin, labels };
    const config = rdmaPluginConfig(settings, node);
    const template = {
      metadata: { labels, annotations: configDigestAnnotation(config) },
      spec: podSpec(node.name, metadata.name, image),
    };
    return [
      { apiVersion: "v1", kind: "ConfigMap", metadata, data: { "config.json": config } },
      { apiVersion: "apps/v1", kind: "DaemonSet", metadata, spec: { selector: { matchLabels: labels }, template } },
    ];
  });
}
