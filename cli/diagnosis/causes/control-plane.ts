import { API_PORT, controlPlanes } from "../../../config/topology";
import type { ControlPlaneState, HostHealth, StaticPodName } from "../observe/host";
import { etcdMembers, hostOf, type Snapshot, vipCarriers, vipHolder } from "../observe/snapshot";
import type { Subject } from "./layers";
import { type Problem, RUN_UP } from "./problem";
import { knownRemedy } from "./remedies";

const SUBJECTS: Record<StaticPodName, Subject> = {
  etcd: "etcd",
  "kube-apiserver": "kube-apiserver",
  "kube-controller-manager": "controllers",
  "kube-scheduler": "controllers",
  "kube-vip": "kube-vip",
};

function readLog(name: string): string {
  return `Read its log on the host, in /var/log/pods/kube-system_${name}-*.`;
}

function staticPodProblems({ down, apiError }: ControlPlaneState): Problem[] {
  const problems = down.map(({ name, log }): Problem => {
    const subject = SUBJECTS[name];
    if (log === undefined) {
      const found = `/etc/kubernetes/manifests/${name}.yaml is missing`;
      return { subject, found, remedy: "Put the file back if it was moved, or run `pulumi up`.", standsAlone: true };
    }
    const found = `${name} does not run${log && `; it last said: ${log}`}`;
    return {
      subject,
      found,
      remedy: knownRemedy(log) ?? readLog(name),
      alsoAfter: /pull/i.test(log) ? ["mirror"] : [],
    };
  });
  if (!apiError || down.some(({ name }) => name === "kube-apiserver")) return problems;
  const remedy = knownRemedy(apiError) ?? readLog("kube-apiserver");
  return [...problems, { subject: "kube-apiserver", found: `The API server is not ready: ${apiError}`, remedy }];
}

function backupProblems({ site }: Snapshot, { now }: HostHealth, state: ControlPlaneState): Problem[] {
  if (!site.backup.enabled) return [];
  const overdue = state.lastBackup !== undefined && now - state.lastBackup > 2 * site.backup.intervalMinutes * 60_000;
  if (!state.backupFailed && !overdue) return [];
  return [
    {
      subject: "backup",
      found: state.backupFailed ? "The last scheduled backup failed" : "The scheduled backup is overdue",
      remedy: "Read /var/log/gpuplane/scheduled-backup.log there, and take one with `gpuplane backup`.",
      warning: true,
    },
  ];
}

function etcdProblems(snapshot: Snapshot): Problem[] {
  const { site, hosts } = snapshot;
  const alarms = hosts.map(({ controlPlane }) => controlPlane?.etcdAlarms).find(Boolean);
  if (alarms) {
    const remedy =
      "For NOSPACE, compact and defragment etcd, then run `etcdctl alarm disarm`. For CORRUPT, restore a backup.";
    return [{ subject: "quorum", found: `etcd has raised an alarm: ${alarms}`, remedy }];
  }
  const members = etcdMembers(snapshot);
  const sick = members.filter(({ healthy }) => !healthy).map(({ name }) => name);
  if (2 * sick.length >= members.length) {
    const found = `etcd shows no quorum: ${members.length - sick.length} of ${members.length} members answer as healthy`;
    const remedy =
      "Bring the others back, and open ports 2379 and 2380 between them. If they are lost, use `gpuplane restore`.";
    return [{ subject: "quorum", found, remedy, through: sick }];
  }
  const isDown = (name: string): boolean =>
    Boolean(hostOf(snapshot, name)?.controlPlane?.down.some((pod) => pod.name === "etcd"));
  const unhealthy = sick
    .filter((name) => !isDown(name))
    .map((node): Problem => {
      const offline = site.offlineNodes.some(({ name }) => name === node);
      const remedy = offline ? "Bring the node back, or mark it `state: lost`." : readLog("etcd");
      return { subject: "etcd", node, found: "Its etcd member is unhealthy", remedy, warning: offline };
    });
  const missing = controlPlanes(site)
    .filter(({ name }) => !members.some((member) => member.name === name))
    .map(({ name }): Problem => ({ subject: "etcd", node: name, found: "etcd has no member here", remedy: RUN_UP }));
  return [...unhealthy, ...missing];
}

/** Undefined while the VIP works. */
export function vipTrouble(snapshot: Snapshot): { found: string; remedy: string; isLost: boolean } | undefined {
  const { site, hosts, cluster } = snapshot;
  const { apiAddress } = site.cluster;
  const carriers = vipCarriers(snapshot);
  const holder = vipHolder(snapshot);
  if (carriers.length > 1) {
    const stale = carriers.filter((name) => name !== holder).join(", ");
    const remedy = `Remove it on ${stale}: \`ip address flush to ${apiAddress}/32\`.`;
    return { found: `${apiAddress} is on ${carriers.join(" and ")} at once`, remedy, isLost: false };
  }
  if (cluster && !holder) return { found: "Nobody holds the VIP's lease", remedy: readLog("kube-vip"), isLost: true };
  if (holder && hostOf(snapshot, holder) && carriers[0] !== holder) {
    const found = `${holder} holds the VIP's lease, but ${apiAddress} is on ${carriers[0] ?? "no host"}`;
    return { found, remedy: `Restart kube-vip on ${holder} with \`crictl stop\`.`, isLost: false };
  }
  const cutOff = hosts.filter(
    ({ membership, controlPlane }) => membership === "member" && controlPlane?.vipError && !controlPlane.apiError,
  );
  if (cutOff.length === 0) return undefined;
  return {
    found: `${apiAddress}:${API_PORT} does not answer ${cutOff.map(({ node }) => node.name).join(", ")}`,
    remedy: `Run \`arping ${apiAddress}\` there. A switch may block gratuitous ARP, or another machine may use the address.`,
    isLost: true,
  };
}

export function controlPlaneProblems(snapshot: Snapshot): Problem[] {
  const { site, hosts, cluster, clusterError } = snapshot;
  const planes = controlPlanes(site).map(({ name }) => name);
  const problems = hosts.flatMap((host) => {
    const { controlPlane, membership, node } = host;
    const own =
      controlPlane && membership === "member"
        ? [...staticPodProblems(controlPlane), ...backupProblems(snapshot, host, controlPlane)]
        : [];
    return own.map((problem): Problem => ({ ...problem, node: node.name }));
  });
  const vip = vipTrouble(snapshot);
  if (vip) problems.push({ subject: "vip", found: vip.found, remedy: vip.remedy, through: vip.isLost ? planes : [] });
  if (!cluster) {
    const found = clusterError ?? "No API server answers, so nothing inside the cluster was looked at";
    problems.push({ subject: "api", found, remedy: readLog("kube-apiserver"), through: clusterError ? [] : planes });
  }
  return [...problems, ...etcdProblems(snapshot)];
}
