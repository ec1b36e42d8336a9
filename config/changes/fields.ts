// The free-form fields that are known to cost less than the worst. Any other is taken to cost that.
import type { Path } from "../../lib/merge";

const words = (text: string): ReadonlySet<unknown> => new Set(text.trim().split(/\s+/));

/** kubelet takes these up at a restart, and leaves the pods' containers as they are. */
const KUBELET_RESTARTS = words(`
  apiVersion kind address allowedUnsafeSysctls authentication authorization clusterDNS clusterDomain
  configMapAndSecretChangeDetectionStrategy containerLogMaxFiles containerLogMaxSize containerLogMaxWorkers
  containerLogMonitorInterval contentType cpuManagerReconcilePeriod crashLoopBackOff enableContentionProfiling
  enableDebugFlagsHandler enableDebuggingHandlers enableProfilingHandler enableSystemLogHandler enableSystemLogQuery
  eventBurst eventRecordQPS evictionHard evictionMaxPodGracePeriod evictionMinimumReclaim
  evictionPressureTransitionPeriod evictionSoft evictionSoftGracePeriod failCgroupV1 failSwapOn fileCheckFrequency
  healthzBindAddress httpCheckFrequency imageGCHighThresholdPercent imageGCLowThresholdPercent imageMaximumGCAge
  imageMinimumGCAge kubeAPIBurst kubeAPIQPS kubeReserved logging makeIPTablesUtilChains maxOpenFiles
  maxParallelImagePulls maxPods mergeDefaultEvictionSettings nodeLeaseDurationSeconds nodeStatusMaxImages
  nodeStatusReportFrequency nodeStatusUpdateFrequency podPidsLimit protectKernelDefaults readOnlyPort registryBurst
  registryPullQPS resolvConf rotateCertificates runtimeRequestTimeout seccompDefault serializeImagePulls
  shutdownGracePeriod shutdownGracePeriodByPodPriority shutdownGracePeriodCriticalPods singleProcessOOMKill
  streamingConnectionIdleTimeout syncFrequency systemReserved tlsCipherSuites tlsMinVersion tracing
  volumeStatsAggPeriod
`);

/** The CPU, memory and topology managers, for one, judge every pod anew and keep checkpoints of their policy. */
export function drainsForKubelet([field]: Path): boolean {
  return !KUBELET_RESTARTS.has(field);
}

export const CRI_RUNTIME = "io.containerd.cri.v1.runtime";
const CRI_IMAGES = "io.containerd.cri.v1.images";

export const CONTAINERD_FOLDER = "/var/lib/containerd";

/** With containerd's defaults. Another value would hide every running container and image from it. */
export const FIXED_IN_CONTAINERD: readonly (readonly [Path, string])[] = [
  [["root"], CONTAINERD_FOLDER],
  [["state"], "/run/containerd"],
  [["plugins", CRI_IMAGES, "snapshotter"], "overlayfs"],
  [["plugins", "io.containerd.snapshotter.v1.overlayfs", "root_path"], ""],
];

export function isFixedInContainerd(path: Path): boolean {
  return FIXED_IN_CONTAINERD.some(([fixed]) => fixed.join() === path.join());
}

const CONTAINERD_RESTARTS = words("version debug metrics oom_score timeouts imports stream_processors");
const CONTAINERD_PLUGIN_RESTARTS = /^io\.containerd\.(cri|grpc|server|gc|transfer|monitor|tracing|nri|differ)\./;

export function drainsForContainerd([top, plugin, ...rest]: Path): boolean {
  if (top !== "plugins") return !CONTAINERD_RESTARTS.has(top);
  // A running container is found again through its runtime's type and folders.
  const findsContainers = rest.some((key) => /^(runtime_type|Root|sandboxer|snapshotter)$/.test(String(key)));
  return (findsContainers && rest.includes("runc")) || !CONTAINERD_PLUGIN_RESTARTS.test(String(plugin));
}

/** A restarting agent leaves its programs in the kernel, so with these the pods' connections go on. */
const CILIUM_KEEPS_CONNECTIONS = words(`
  annotations certgen dashboards debug envoy externalIPs extraVolumeMounts extraVolumes gatewayAPI hubble image imagePullSecrets
  ingressController k8sClientRateLimit l2announcements l2podAnnouncements livenessProbe logOptions logSystemLoad
  operator podAnnotations podLabels pprof priorityClassName prometheus readinessProbe resources rollOutCiliumPods
  startupProbe sysctlfix terminationGracePeriodSeconds tls tolerations updateStrategy bpf.vlanBypass cni.exclusive
`);

export function cutsPodNetwork([top, next]: Path): boolean {
  return !CILIUM_KEEPS_CONNECTIONS.has(top) && !CILIUM_KEEPS_CONNECTIONS.has(`${top}.${next}`);
}

export const NVIDIA_TOOLKIT = "nvidia-container-toolkit-daemonset";

/** The one DaemonSet that follows a field of the GPU Operator's ClusterPolicy. Any other may reach them all. */
export const GPU_OPERANDS: Readonly<Record<string, string>> = {
  dcgm: "nvidia-dcgm",
  dcgmExporter: "nvidia-dcgm-exporter",
  devicePlugin: "nvidia-device-plugin-daemonset",
  gfd: "gpu-feature-discovery",
  nodeStatusExporter: "nvidia-node-status-exporter",
  toolkit: NVIDIA_TOOLKIT,
};

/** Where the operator runs one of these, their restart takes the cards from every pod. */
export const GPU_MANAGERS = ["driver", "migManager"] as const;
