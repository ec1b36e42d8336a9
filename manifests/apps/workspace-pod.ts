import { isDeepStrictEqual } from "node:util";
import { selectorOf } from "../../config/apps/fit";
import { objectName } from "../../config/apps/names";
import type { WorkspaceSettings } from "../../config/apps/schema/workspace";
import { canonical, millicores } from "../../lib/quantity";
import { claimOf } from "./workspace-mounts";

const GIVEN = "/etc/gpuplane/workspace";
const SECRETS = "/etc/gpuplane/secrets";

/** Without a volume to keep it on, the host key is in the Secret too. */
export function needsSecret({ ssh, volume }: WorkspaceSettings): boolean {
  return ssh.password || !volume.enabled;
}

function limits(workspace: WorkspaceSettings, rdmaResource: string | undefined): Record<string, string> {
  const { cpu, memory, ephemeralStorage, gpu, rdma, devices } = workspace;
  const wanted: Record<string, string | number | undefined> = {
    cpu: millicores(cpu),
    memory,
    "ephemeral-storage": ephemeralStorage,
    "nvidia.com/gpu": gpu?.count,
    "nvidia.com/gpumem": gpu?.memoryMiB,
    "nvidia.com/gpumem-percentage": gpu?.memoryPercent,
    "nvidia.com/gpucores": gpu?.coresPercent,
    ...(rdma && rdmaResource && { [rdmaResource]: 1 }),
    ...devices,
  };
  return Object.fromEntries(
    Object.entries(wanted).flatMap(([name, value]) => (value === undefined ? [] : [[name, canonical(String(value))]])),
  );
}

function environment({ env, ssh, volume }: WorkspaceSettings): object[] {
  const all = { ...env, GPUPLANE_USER: ssh.user, ...(volume.enabled && { GPUPLANE_VOLUME: volume.mountPath }) };
  return (
    Object.entries(all)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      // Kubernetes would expand $(NAME).
      .map(([name, value]) => ({ name, ...(value && { value: value.split("$").join("$$") }) }))
  );
}

function probes({ probes: settings }: WorkspaceSettings): object {
  const { startupSeconds, periodSeconds, failureThreshold, restart } = settings;
  const tcpSocket = { port: "ssh" };
  const steady = { tcpSocket, periodSeconds, failureThreshold, timeoutSeconds: 5 };
  return {
    startupProbe: { tcpSocket, periodSeconds: 2, failureThreshold: Math.ceil(startupSeconds / 2) },
    readinessProbe: steady,
    ...(restart && { livenessProbe: steady }),
  };
}

interface Mounted {
  readonly name: string;
  readonly mountPath: string;
  readonly source: object;
  readonly readOnly?: true;
}

/** kubelet cannot start a pod that names one claim as two volumes. */
function dataSets(workspace: WorkspaceSettings): Mounted[] {
  const claims = workspace.mounts.map((mount) => claimOf(workspace, mount));
  return workspace.mounts.map((mount) => {
    const claimName = claimOf(workspace, mount);
    const isWritten = workspace.mounts.some(({ readOnly }, index) => !readOnly && claims[index] === claimName);
    return {
      name: `mount-${claims.indexOf(claimName)}`,
      mountPath: mount.path,
      source: { persistentVolumeClaim: { claimName, ...(!isWritten && { readOnly: true }) } },
      ...(mount.readOnly && { readOnly: true }),
    };
  });
}

function mounts(workspace: WorkspaceSettings): Mounted[] {
  const name = objectName(workspace);
  const { enabled, mountPath } = workspace.volume;
  return [
    { name: "given", mountPath: GIVEN, source: { configMap: { name } } },
    // The runtime's own 64 MiB is too little for PyTorch's data loaders and NCCL.
    { name: "shm", mountPath: "/dev/shm", source: { emptyDir: { medium: "Memory" } } },
    ...(needsSecret(workspace)
      ? [{ name: "secrets", mountPath: SECRETS, source: { secret: { secretName: name, defaultMode: 0o400 } } }]
      : []),
    ...(enabled ? [{ name: "data", mountPath, source: { persistentVolumeClaim: { claimName: name } } }] : []),
    ...dataSets(workspace),
  ];
}

export function workspacePod(workspace: WorkspaceSettings, rdmaResource: string | undefined, ipcLock: boolean): object {
  const { image, cpu, cpuRequest = cpu, tolerate, envFromSecrets, imagePullSecrets } = workspace;
  const nodeSelector = selectorOf(workspace);
  const container = {
    name: "workspace",
    image,
    command: ["/bin/sh", `${GIVEN}/start-sshd.sh`],
    env: environment(workspace),
    ...(envFromSecrets.length > 0 && { envFrom: envFromSecrets.map((name) => ({ secretRef: { name } })) }),
    ports: [{ name: "ssh", containerPort: 22, protocol: "TCP" }],
    resources: { limits: limits(workspace, rdmaResource), requests: { cpu: millicores(cpuRequest) } },
    // sshd must be root to become the user, whichever user the image names.
    securityContext: { runAsUser: 0, runAsGroup: 0, ...(ipcLock && { capabilities: { add: ["IPC_LOCK"] } }) },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: mounts(workspace).map(({ name, mountPath, readOnly }) => ({
      name,
      mountPath,
      ...(readOnly && { readOnly }),
    })),
    ...probes(workspace),
  };
  return {
    serviceAccountName: objectName(workspace),
    // Every Service in a shared namespace would otherwise add its variables to each login.
    enableServiceLinks: false,
    ...(Object.keys(nodeSelector).length > 0 && { nodeSelector }),
    ...(tolerate.length > 0 && { tolerations: tolerate.map((key) => ({ key, operator: "Exists" })) }),
    ...(imagePullSecrets.length > 0 && { imagePullSecrets: imagePullSecrets.map((name) => ({ name })) }),
    containers: [container],
    volumes: [...new Map(mounts(workspace).map(({ name, source }) => [name, { name, ...source }])).values()],
  };
}

/**
 * RDMA needs no IPC_LOCK, since containerd sets no limit on locked memory. But a stack of 0.1.0 holds pods that have it,
 * and taking it away would end their sessions. It goes with the next edit that ends them anyway.
 */
export function keepsIpcLock(
  workspace: WorkspaceSettings,
  rdmaResource: string | undefined,
  runningPod: unknown,
): boolean {
  return workspace.replicas > 0 && isDeepStrictEqual(runningPod, workspacePod(workspace, rdmaResource, true));
}
