import { HOST_SYS } from "../host/pci";
import { Node } from "../kube/kinds";
import { Conditions, KubeObject, Labels, Manifest, kind, ownedBy } from "../kube/objects";
import { Operand, workload } from "../kube/operands";

interface Component {
  readonly enabled?: boolean;
  readonly repository: string;
  readonly image: string;
  readonly version: string;
  readonly env?: Operand["env"];
}

type ComponentName = "driver" | "toolkit" | "validator" | "devicePlugin" | "gfd" | "dcgmExporter";

export interface ClusterPolicy extends KubeObject {
  readonly spec: Readonly<Record<ComponentName, Component>> & {
    readonly cdi?: { readonly enabled?: boolean; readonly nriPluginEnabled?: boolean };
    readonly daemonsets: {
      readonly tolerations?: readonly object[];
      readonly priorityClassName?: string;
      readonly updateStrategy?: string;
      readonly annotations?: Labels;
    };
  };
  readonly status?: Conditions;
}

export const CLUSTER_POLICY = kind<ClusterPolicy>("nvidia.com/v1", "ClusterPolicy", "clusterpolicies");
export const MANAGED = { "app.kubernetes.io/managed-by": "gpu-operator" };

const VALIDATIONS = "/run/nvidia/validations";
const DEPLOY = "nvidia.com/gpu.deploy.";
const DEPLOY_LABELS: Readonly<Record<ComponentName, string>> = {
  driver: `${DEPLOY}driver`,
  toolkit: `${DEPLOY}container-toolkit`,
  validator: `${DEPLOY}operator-validator`,
  devicePlugin: `${DEPLOY}device-plugin`,
  gfd: `${DEPLOY}gpu-feature-discovery`,
  dcgmExporter: `${DEPLOY}dcgm-exporter`,
};

/** The labels to set on a node, or with null to remove. A deploy label keeps its value only once NFD has found a GPU. */
export function labelChanges({ metadata: { labels = {} } }: Node): Record<string, string | null> {
  const present = "nvidia.com/gpu.present";
  const deployLabels = Object.values(DEPLOY_LABELS);
  if (labels["feature.node.kubernetes.io/pci-10de.present"] !== "true") {
    return {
      ...(labels[present] === "true" && { [present]: "false" }),
      ...Object.fromEntries(deployLabels.filter((label) => label in labels).map((label) => [label, null])),
    };
  }
  return {
    ...(labels[present] !== "true" && { [present]: "true" }),
    ...Object.fromEntries(deployLabels.filter((label) => !labels[label]).map((label) => [label, "true"])),
  };
}

export function runtimeClassNames({ spec: { cdi } }: ClusterPolicy): string[] {
  if (cdi?.nriPluginEnabled) return [];
  return cdi?.enabled ? ["nvidia", "nvidia-cdi", "nvidia-legacy"] : ["nvidia"];
}

/** As in the real operator, the annotations reach the pods, so a change to them is a new revision. */
function withRollout(settings: ClusterPolicy["spec"]["daemonsets"], daemonSet: Manifest): Manifest {
  const { updateStrategy: type = "RollingUpdate", annotations } = settings;
  const spec = daemonSet.spec as { template: { metadata: object } };
  const template = { ...spec.template, metadata: { ...spec.template.metadata, annotations } };
  return { ...daemonSet, spec: { ...spec, updateStrategy: { type }, template } };
}

export function daemonSets(policy: ClusterPolicy, namespace: string): Manifest[] {
  const { spec } = policy;
  const runtime = { runtimeClassName: runtimeClassNames(policy)[0] };
  const hardware = { [HOST_SYS]: "/sys", [VALIDATIONS]: VALIDATIONS };
  const afterValidation = ["wait-for", "test", "-f", `${VALIDATIONS}/toolkit-ready`];
  const daemonSet = (
    component: ComponentName,
    name: string,
    operand: Omit<Operand, "metadata" | "podLabels" | "image">,
  ): Manifest[] => {
    const { enabled, repository, image, version, env = [] } = spec[component];
    if (enabled === false) return [];
    const { tolerations, priorityClassName } = spec.daemonsets;
    const nodeSelector = { [DEPLOY_LABELS[component]]: "true" };
    return [
      withRollout(
        spec.daemonsets,
        workload({
          ...operand,
          metadata: { name, namespace, labels: MANAGED, ownerReferences: ownedBy(CLUSTER_POLICY, policy) },
          podLabels: { app: name },
          image: `${repository}/${image}:${version}`,
          // The real operator sets each name once, and the toolkit's paths last, as its container sees them.
          env: [...new Map([...env, ...(operand.env ?? [])].map((each) => [each.name, each])).values()],
          pod: { nodeSelector, tolerations, priorityClassName, ...operand.pod },
        }),
      ),
    ];
  };

  return [
    // No mirror of the sandbox holds the driver's image, so this one never runs.
    ...daemonSet("driver", "nvidia-driver-daemonset", { command: ["idle"], pod: {} }),
    ...daemonSet("toolkit", "nvidia-container-toolkit-daemonset", {
      init: ["wait-for", "test", "-d", `${HOST_SYS}/module/nvidia`],
      command: ["nvidia-toolkit"],
      privileged: true,
      env: Object.entries({
        RUNTIME: "containerd",
        RUNTIME_CONFIG: "/runtime/config-dir/config.toml",
        RUNTIME_DROP_IN_CONFIG: "/runtime/config-dir/conf.d/99-nvidia.toml",
        RUNTIME_DROP_IN_CONFIG_HOST_PATH: "/etc/containerd/conf.d/99-nvidia.toml",
        RUNTIME_SOCKET: "/host/run/containerd/containerd.sock",
        NVIDIA_RUNTIME_SET_AS_DEFAULT: String(!spec.cdi?.enabled),
      }).map(([name, value]) => ({ name, value })),
      hostPaths: {
        ...hardware,
        "/host": "/",
        "/runtime/config-dir": "/etc/containerd",
        "/usr/local/nvidia": "/usr/local/nvidia",
      },
      pod: { hostPID: true },
    }),
    ...daemonSet("validator", "nvidia-operator-validator", {
      command: ["idle", `${VALIDATIONS}/toolkit-ready`],
      ...(spec.devicePlugin.enabled !== false && { init: ["stand-in", "nvidia-validator"] }),
      env: [{ name: "TOOLKIT_READY", value: `${VALIDATIONS}/toolkit-ready` }],
      hostPaths: hardware,
      pod: { ...runtime, serviceAccountName: "gpu-operator" },
    }),
    ...daemonSet("devicePlugin", "nvidia-device-plugin-daemonset", {
      init: afterValidation,
      command: ["stand-in", "nvidia-device-plugin"],
      probed: true,
      hostPaths: { ...hardware, "/var/lib/kubelet/device-plugins": "/var/lib/kubelet/device-plugins" },
      pod: runtime,
    }),
    ...daemonSet("gfd", "gpu-feature-discovery", {
      init: ["stand-in", "gpu-feature-discovery"],
      command: ["idle"],
      hostPaths: hardware,
      pod: { ...runtime, serviceAccountName: "gpu-operator" },
    }),
    ...daemonSet("dcgmExporter", "nvidia-dcgm-exporter", {
      command: ["dcgm-exporter"],
      hostPaths: hardware,
      pod: runtime,
    }),
  ];
}
