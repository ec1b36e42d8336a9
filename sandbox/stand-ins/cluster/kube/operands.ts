import { READY_PORT } from "../host/program";
import { Workload } from "./kinds";
import { Labels, Manifest, Metadata } from "./objects";

export interface Operand {
  readonly metadata: Metadata;
  readonly podLabels: Labels;
  readonly image: string;
  readonly command: readonly string[];
  /** Whether the command answers the readiness probe. */
  readonly probed?: boolean;
  readonly privileged?: boolean;
  /** Runs to its end before the command. */
  readonly init?: readonly string[];
  readonly env?: readonly { readonly name: string; readonly value?: string }[];
  /** Paths in the container, each with the host's folder to mount there. */
  readonly hostPaths?: Labels;
  readonly configMap?: { readonly name: string; readonly mountPath: string };
  /** Further fields of the pod's spec. */
  readonly pod: object;
}

/** The DaemonSet, or Deployment of one replica, that an operator makes. */
export function workload(operand: Operand): Manifest {
  const {
    metadata,
    podLabels,
    image,
    command,
    probed,
    privileged,
    init,
    env = [],
    hostPaths = {},
    configMap,
    pod,
  } = operand;
  const mounts = [
    ...Object.entries(hostPaths).map(([mountPath, path], index) => ({
      name: `host-${index}`,
      mountPath,
      source: { hostPath: { path, type: "DirectoryOrCreate" } },
    })),
    ...(configMap ? [{ ...configMap, source: { configMap: { name: configMap.name } } }] : []),
  ];
  const container = {
    image,
    env: [{ name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }, ...env],
    volumeMounts: mounts.map(({ name, mountPath }) => ({ name, mountPath })),
    securityContext: { privileged },
  };
  const readinessProbe = { httpGet: { port: READY_PORT }, periodSeconds: 3, timeoutSeconds: 5, failureThreshold: 5 };
  return {
    metadata: { ...metadata, labels: { ...metadata.labels, ...podLabels } },
    spec: {
      selector: { matchLabels: podLabels },
      template: {
        metadata: { labels: podLabels },
        spec: {
          initContainers: init && [{ ...container, name: "init", command: init }],
          containers: [{ ...container, name: metadata.name, command, ...(probed && { readinessProbe }) }],
          volumes: mounts.map(({ name, source }) => ({ name, ...source })),
          ...pod,
        },
      },
    },
  };
}

export function isRolledOut(workload: Workload | undefined): boolean {
  const status = workload?.status;
  if (!workload || !status || status.observedGeneration !== workload.metadata.generation) return false;
  const wanted = status.desiredNumberScheduled ?? workload.spec.replicas;
  const ready = status.numberReady ?? status.readyReplicas ?? 0;
  return ready === wanted && (status.updatedNumberScheduled ?? status.updatedReplicas ?? 0) === wanted;
}
