import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  namespaceOf,
  objectName,
  servedOrdinals,
  sshServiceName,
  volumeOf,
  WORKSPACE_LABEL,
} from "../../config/apps/names";
import type { ClusterProfile } from "../../config/apps/profile";
import type { WorkspaceSettings } from "../../config/apps/schema/workspace";
import { fixedAddresses, fixedNodePorts } from "../../config/apps/workspace-problems";
import { canonical } from "../../lib/quantity";
import type { KubernetesObject } from "../object";
import { type MountObjects, mountObjects } from "./workspace-mounts";
import { workspacePod } from "./workspace-pod";

const SCRIPTS = ["start-sshd.sh", "move-home.sh", "login.sh"];

export interface WorkspaceObjects {
  readonly account: KubernetesObject;
  readonly config: KubernetesObject;
  readonly claim?: KubernetesObject;
  readonly mounts: readonly MountObjects[];
  /** Lets the replicas find each other as `ws-NAME-0.ws-NAME`. */
  readonly peers: KubernetesObject;
  /** One for each replica, since a login must reach the same machine every time. */
  readonly services: readonly KubernetesObject[];
  /** Likewise, for `ports`. */
  readonly apps: readonly KubernetesObject[];
  readonly statefulSet: KubernetesObject;
}

function metadataOf(workspace: WorkspaceSettings, name: string = objectName(workspace)): KubernetesObject["metadata"] {
  return { name, namespace: namespaceOf(workspace), labels: { [WORKSPACE_LABEL]: workspace.name } };
}

function replicaSelector(workspace: WorkspaceSettings, ordinal: number): object {
  return { "statefulset.kubernetes.io/pod-name": `${objectName(workspace)}-${ordinal}` };
}

/** The pod does not list these ports, so that an edit restarts nothing. */
function appService(workspace: WorkspaceSettings, ordinal: number): KubernetesObject {
  const ports = [...new Set(workspace.ports)].map((port) => ({ name: `port-${port}`, protocol: "TCP", port }));
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: metadataOf(workspace, `app-${workspace.name}-${ordinal}`),
    spec: { selector: replicaSelector(workspace, ordinal), ports },
  };
}

function sshService(workspace: WorkspaceSettings, ordinal: number): KubernetesObject {
  const { service: type, port = 22 } = workspace.ssh;
  const [address, nodePort] = [fixedAddresses(workspace)[ordinal], fixedNodePorts(workspace)[ordinal]];
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: {
      ...metadataOf(workspace, sshServiceName(workspace, ordinal)),
      ...(address && { annotations: { "lbipam.cilium.io/ips": address } }),
    },
    spec: {
      type,
      selector: replicaSelector(workspace, ordinal),
      ports: [
        {
          name: "ssh",
          protocol: "TCP",
          port: type === "NodePort" ? 22 : port,
          targetPort: "ssh",
          ...(nodePort && { nodePort }),
        },
      ],
    },
  };
}

function claim(workspace: WorkspaceSettings, cluster: ClusterProfile | undefined): KubernetesObject {
  const { storageClass, accessMode } = volumeOf(workspace, cluster);
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: metadataOf(workspace),
    spec: {
      accessModes: [accessMode],
      resources: { requests: { storage: canonical(workspace.volume.size) } },
      ...(storageClass && { storageClassName: storageClass }),
    },
  };
}

/** The claim is apart from the StatefulSet, so no setting reaches a field that only a replacement could change. */
export function workspaceObjects(
  workspace: WorkspaceSettings,
  cluster?: ClusterProfile,
  ipcLock: boolean = false,
): WorkspaceObjects {
  const metadata = metadataOf(workspace);
  const { name, labels } = metadata;
  const scripts = SCRIPTS.map((file): [string, string] => [file, readFileSync(join(__dirname, file), "utf8")]);
  const networks = workspace.networks.join(",");
  const keys = workspace.ssh.authorizedKeys.map((key) => `${key}\n`).join("");
  return {
    account: { apiVersion: "v1", kind: "ServiceAccount", metadata },
    config: {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata,
      data: { ...Object.fromEntries(scripts), authorized_keys: `# From ssh.authorizedKeys\n${keys}` },
    },
    ...(workspace.volume.enabled && { claim: claim(workspace, cluster) }),
    mounts: mountObjects(workspace),
    peers: {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { clusterIP: "None", selector: labels, publishNotReadyAddresses: true },
    },
    services: servedOrdinals(workspace).map((ordinal) => sshService(workspace, ordinal)),
    apps: workspace.ports.length > 0 ? servedOrdinals(workspace).map((ordinal) => appService(workspace, ordinal)) : [],
    statefulSet: {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      metadata,
      spec: {
        replicas: workspace.replicas,
        serviceName: name,
        // Under OrderedReady a pod with a wrong image would block the very update that corrects it.
        podManagementPolicy: "Parallel",
        selector: { matchLabels: labels },
        template: {
          metadata: { labels, ...(networks && { annotations: { "k8s.v1.cni.cncf.io/networks": networks } }) },
          spec: workspacePod(workspace, cluster?.rdmaResource, ipcLock),
        },
      },
    },
  };
}
