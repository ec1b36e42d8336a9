// What an edit of each key does to a running cluster. The summary, the guards and the manual all read this table.
import { type Path } from "../../lib/merge";
import { CHART_KEYS, type ChartKey, CHARTS } from "../layers";
import { formatPath } from "../problems";
import { drainsForContainerd, drainsForKubelet, isFixedInContainerd } from "./fields";

/** What a run can disturb. `eviction` is the end of pods that a node's taints or labels no longer allow. */
export type Part =
  | ChartKey
  | ("time-sync" | "containerd" | "kubelet" | "drain" | "eviction")
  | ("etcd" | "kube-apiserver" | "kube-controller-manager" | "kube-scheduler" | "kube-vip")
  | ("coreDns" | "nicClusterPolicy" | "rdmaPlugin" | "nfs" | "localStorage" | "addon" | "team" | "workspace");

export interface Cost {
  readonly kind: "nothing" | "restarts" | "drains" | "refused" | "loses data";
  /** The most that it disturbs. A preview names those that this edit does. */
  readonly parts: readonly Part[];
  /** What no restart shows. For a refusal, the way out. */
  readonly note?: string;
}

const nothing = (note?: string): Cost => ({ kind: "nothing", parts: [], note });
const restarts = (parts: readonly Part[], note?: string): Cost => ({ kind: "restarts", parts, note });
const drains = (parts: readonly Part[]): Cost => ({ kind: "drains", parts: ["drain", ...parts] });
const refused = (note: string): Cost => ({ kind: "refused", parts: [], note });
const losesData = (parts: readonly Part[], note: string): Cost => ({ kind: "loses data", parts, note });

/** `names` has spaces between them. */
function under(section: string, names: string): string[] {
  return names.split(" ").map((name) => `${section}.${name}`);
}

const CONTROL_PLANE: Part[] = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip"];
const GPU_LAYERS: Part[] = ["gpuOperator", "hami", "containerd"];
const NIC_LAYERS: Part[] = ["networkOperator", "nicClusterPolicy", "rdmaPlugin"];
/** Their tolerations, replicas and lists follow the nodes. */
const PLACED: Part[] = [...CHART_KEYS, "containerd", "nicClusterPolicy", "rdmaPlugin", "nfs", "localStorage"];

export const FIXED_FOR_CLUSTER = ["apiAddress", "podCidr", "serviceCidr", "dnsDomain"] as const;
export const FIXED_FOR_NODE = ["name", "address", "role"] as const;

const NEW_CLUSTER = refused("only a new cluster can have another");
export const NEW_NODE = refused("give the node `state: absent` for one run, then list it anew");
export const NEW_VOLUME = refused(
  "a volume keeps its class and mode, and never shrinks; copy the files to a new workspace",
);
const KUBELET_KEYS = ["cluster.kubelet", "nodes[].kubelet"];
const KUBELET = { usual: restarts(["kubelet"]), worst: drains(["kubelet"]) };
const CONTAINERD = { usual: restarts(["containerd", "gpuOperator"]), worst: drains(["containerd", "gpuOperator"]) };
export const MOVED_ADDON = refused("remove the add-on in one run, and add it in the next");

function ofChart(key: ChartKey): [Cost, string[]] {
  const others: Partial<Record<ChartKey, Part[]>> = { gpuOperator: GPU_LAYERS, networkOperator: NIC_LAYERS };
  return [restarts(others[key] ?? [key]), [`versions.${key}`, `${CHARTS[key].settings.join(".")}.values`]];
}

export const COSTS: readonly (readonly [Cost, readonly string[]])[] = [
  [NEW_CLUSTER, FIXED_FOR_CLUSTER.map((key) => `cluster.${key}`)],
  [NEW_NODE, [...FIXED_FOR_NODE, "dataDir"].map((key) => `nodes[].${key}`)],
  [NEW_VOLUME, under("workspaces[].volume", "storageClass accessMode")],
  [MOVED_ADDON, ["addons[].namespace"]],

  [
    losesData(["drain", "coreDns", ...CONTROL_PLANE, ...PLACED], "`absent` erases the node's Kubernetes data"),
    ["nodes[].state"],
  ],
  [
    losesData(["workspace"], "the old volume is left behind, or deleted with `deleteOnRemoval`"),
    under("workspaces[]", "name team namespace volume.enabled"),
  ],
  [losesData(["addon"], "an add-on that goes takes its claims along"), under("addons[]", "name chart")],
  [
    losesData(["team"], "a team that goes leaves its namespace behind, or deletes it with `deleteOnRemoval`"),
    ["teams[].name"],
  ],
  [losesData(["addon"], "an object that leaves the list is deleted"), ["addons[].manifests"]],
  [losesData([], "a lower number deletes the oldest backups"), ["backup.keep"]],
  [
    losesData([], "a root that is dropped loses its key"),
    under("certManager", "root.current root.next root.previous replaceRoot"),
  ],

  [drains([...CONTROL_PLANE, "kubelet", "containerd", "coreDns", "hami"]), ["versions.kubernetes"]],
  [drains(["containerd"]), under("versions", "containerd runc")],
  [drains(["containerd", "kubelet"]), ["nodes[].hold"]],
  [KUBELET.worst, KUBELET_KEYS],
  [CONTAINERD.worst, ["containerd.config"]],

  [restarts(["eviction", ...PLACED]), under("nodes[].taints[]", "key value effect")],
  [restarts(["eviction"]), ["nodes[].labels"]],
  [restarts(["nicClusterPolicy"], "running pods stay where they are"), ["nodes[].schedulable"]],
  [restarts(["kube-apiserver"]), under("cluster", "apiServerArgs certificateNames")],
  [restarts(["kube-apiserver", "coreDns"]), ["cluster.apiName"]],
  [restarts(["kube-controller-manager"]), ["cluster.controllerManagerArgs"]],
  [restarts(["kube-scheduler"]), ["cluster.schedulerArgs"]],
  [restarts([...CONTROL_PLANE, "kubelet"], "only if that makes a renewal due"), ["cluster.renewBeforeDays"]],
  [restarts(["kube-vip"]), ["cluster.apiLeaseSeconds", "versions.kubeVip"]],
  [restarts(["time-sync"]), under("network", "ntpServers subnet")],
  [restarts(CONTAINERD.usual.parts), ["os.selinux"]],
  [
    restarts(["coreDns"]),
    [
      ...under("network", "dnsServers extraHosts"),
      ...under("mirror", "url address"),
      ...under("registries[]", "name address"),
      "coreDns.enabled",
      "gateway.hostnames",
    ],
  ],
  [
    restarts(["coreDns"], "clients lose the old name or address"),
    [...under("gateway", "address domain"), ...under("routes[]", "name hostname")],
  ],
  [restarts(["coreDns", "cilium", "certManager"], "off, no route is served"), under("gateway", "enabled listenerSets")],
  [restarts(["cilium", "certManager", "coreDns"], "off, no route is served"), ["gatewayApi.enabled"]],
  [restarts(["cilium"], "off, no pod has a network"), ["cilium.enabled"]],
  [restarts(["cilium"], "off, no Service's address is announced"), ["l2.enabled", "loadBalancer.enabled"]],
  [restarts(["certManager"], "off, no certificate is renewed"), ["certManager.enabled"]],
  [restarts([...GPU_LAYERS, ...NIC_LAYERS, "kubelet", "eviction"]), ["gpu.enabled", "nodes[].gpu.model"]],
  [restarts(GPU_LAYERS), [...under("gpu", "mode canary"), "nodes[].gpu.mode"]],
  [restarts(["hami"]), ["nodes[].gpu.splitCount"]],
  [
    restarts([...NIC_LAYERS, "workspace"]),
    [
      ...under("nodes[].rdma", "vendor interfaces"),
      ...under("rdma", "enabled resourceName maxPods connectXDriver.enabled connectXDriver.version"),
      ...under("networkOperator", "enabled secondaryNetworks[].nodes"),
    ],
  ],
  ...CHART_KEYS.map(ofChart),
  [restarts(["nfs"]), under("storage.nfs", "version values")],
  [restarts(["localStorage"], "existing volumes stay where they are"), under("storage.local", "path version values")],
  [restarts(["addon"]), under("addons[]", "version values")],
  [
    restarts(["workspace"]),
    [
      ...under("workspaces[]", "image replicas cpu cpuRequest memory ephemeralStorage rdma networks devices"),
      ...under("workspaces[]", "nodeSelector tolerate env envFromSecrets imagePullSecrets volume.mountPath"),
      ...under("workspaces[].mounts[]", "path claim nfs hostPath readOnly"),
      ...under("workspaces[].gpu", "count model memoryMiB memoryPercent coresPercent"),
      ...under("workspaces[].ssh", "user password passwordGeneration"),
      ...under("workspaces[].probes", "startupSeconds periodSeconds failureThreshold restart"),
    ],
  ],

  [nothing("a Service whose address leaves the pool gets another"), under("loadBalancer", "start stop")],
  [nothing("an address may pause while another node takes it"), under("l2", "nodeSelector interfaces")],
  [nothing("a name that goes loses its access"), ["cluster.admins", "teams[].members"]],
  [nothing("running pods stay"), under("teams[]", "podSecurity quota.gpus quota.gpuMemoryMiB quota.cpu quota.memory")],
  [nothing("open logins lose their connection"), under("workspaces[].ssh", "service address port")],
  [
    nothing("existing volumes stay as they are"),
    [
      ...under("storage.nfs", "server share folder className defaultClass mountOptions"),
      ...under("storage.local", "className defaultClass"),
    ],
  ],
  [
    nothing("running pods keep what they have"),
    under("networkOperator.secondaryNetworks[]", "name namespace interface subnet gateway perNodeBlockSize mtu"),
  ],
  [
    nothing(),
    [
      ...under("cluster", "name certificateDays maxUnavailable drainTimeoutSeconds layerTimeoutSeconds allowDestroy"),
      ...under("cluster", "adopt drainGpuJobs drainBarePods endSessions ignorePreflightErrors"),
      ...["checks.waive", "gpu.switchWithRunningPods", "cilium.removeWithRunningPods"],
      ...under("ssh", "user port knownHostsFile acceptNewHostKeys"),
      ...under("ssh.bastion", "address port user hostKey"),
      ...under("nodes[]", "hostKey ssh.address ssh.user ssh.port"),
      ...under("os", "firewall holdPackages sysctls"),
      ...under("mirror", "style caCertificate username otherRegistries imageRepository kubernetesRepository"),
      ...under("mirror", "bundleRepository bundlePath bundleUrl extraImages hostSystems"),
      ...["docker.io", "registry.k8s.io", "nvcr.io", "quay.io", "ghcr.io"].map(
        (name) => `mirror.registries["${name}"]`,
      ),
      ...under("versions", "cniPlugins crictl gatewayApi"),
      ...under("backup", "enabled intervalMinutes"),
      ...under("verify", "images.busybox images.gpu waive"),
      ...CHART_KEYS.map((key) => `${CHARTS[key].settings.join(".")}.rollBackFrom`),
      ...under("podSecurity", "certManager gateway"),
      ...["certManager.domains", "gateway.owners", "gateway.httpRedirect", "teams[].deleteOnRemoval"],
      ...["storage.nfs", "storage.local"].flatMap((each) => under(each, "reclaimPolicy rollBackFrom")),
      ...under("registries[]", "caCertificate username password"),
      ...under("workspaces[]", "createNamespace ports readySeconds volume.size volume.deleteOnRemoval"),
      ...under("workspaces[].ssh", "authorizedKeys host"),
      ...under("routes[]", "namespace createNamespace service port protocol path stripPath"),
      ...under("addons[]", "rollBackFrom source podSecurity after images nodes wait"),
    ],
  ],
];

const BY_KEY = new Map(COSTS.flatMap(([cost, keys]) => keys.map((key) => [key, cost] as const)));

/** As the table spells it. A path into a list has a number there. */
export function keyOf(path: Path): string {
  return formatPath(path).replace(/\[\d+\]/g, "[]");
}

const SEVERITY: readonly Cost["kind"][] = ["nothing", "restarts", "drains", "loses data", "refused"];

/** A section that comes or goes as a whole costs what its keys do. Nothing in it changes, so none is refused. */
function costOfSection(key: string): Cost {
  const costs = [...BY_KEY].flatMap(([each, cost]) =>
    each.startsWith(key) && /^[.[]/.test(each.slice(key.length)) && cost.kind !== "refused" ? [cost] : [],
  );
  const kind = SEVERITY.findLast((each) => costs.some((cost) => cost.kind === each)) ?? "drains";
  const note = kind === "loses data" ? costs.find((cost) => cost.kind === kind)?.note : undefined;
  return { kind, parts: [...new Set(costs.flatMap(({ parts }) => parts))], note };
}

/** `path` may lead to a section, to a key, or into a key's free-form settings. */
export function costOfEdit(path: Path): Cost {
  const depth = path.findIndex((_, index) => BY_KEY.has(keyOf(path.slice(0, index + 1)))) + 1;
  const [key, field] = [keyOf(path.slice(0, depth)), path.slice(depth)];
  if (KUBELET_KEYS.includes(key)) return drainsForKubelet(field) ? KUBELET.worst : KUBELET.usual;
  if (key !== "containerd.config") return BY_KEY.get(key) ?? costOfSection(keyOf(path));
  if (isFixedInContainerd(field)) return NEW_NODE;
  return drainsForContainerd(field) ? CONTAINERD.worst : CONTAINERD.usual;
}
