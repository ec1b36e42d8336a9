import { coerce, lt, valid } from "semver";
import { chartsInUse, RELEASES } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { isControlPlane } from "../../../config/topology";
import { minorOf } from "../../../config/versions";
import type { Finding } from "../../../lib/finding";
import { isDeparting } from "../../plan/departures";
import { clusterOf, memberControlPlanes, needsToJoin, presentHosts, unhealthyMembers } from "../../plan/members";
import {
  minorsBetween,
  upgradesControlPlane,
  upgradingHosts,
  versionChanges,
  versionDifferences,
} from "../../plan/versions";
import type { Facts, HostFacts } from "../../survey/facts";
import { refusal } from "./catalog";

/** How many minor versions a kubelet may be behind the API server. */
const KUBELET_SKEW = 3;

function isOlder(version: string, than: string): boolean {
  // A distribution's build adds a suffix to the version that it reports.
  return lt(coerce(version) ?? version, coerce(than) ?? than);
}

function kubernetesStep(site: Site, facts: Facts): Finding[] {
  const wanted = site.versions.kubernetes;
  const running = [
    ...memberControlPlanes(facts).flatMap((host) => host.componentVersions),
    ...memberControlPlanes(facts).flatMap((host) => host.cluster?.version ?? []),
  ].sort((a, b) => Number(isOlder(b, a)) - Number(isOlder(a, b)));
  const [oldest, newest] = [running[0], running.at(-1)];
  if (newest && isOlder(wanted, newest)) {
    return [
      refusal("cluster-version", [], {
        found: `versions.kubernetes is ${wanted}, but the control plane runs ${newest}`,
        why: "Kubernetes has no downgrade: etcd may hold what the older version cannot read.",
        remedy: `Set it to ${newest} or later. The only way back is \`gpuplane restore\` of a backup from before the upgrade, onto reset hosts.`,
      }),
    ];
  }
  if (!oldest || minorsBetween(oldest, wanted) <= 1) return [];
  return [
    refusal("cluster-version", [], {
      found: `versions.kubernetes is ${wanted}, which skips a minor version after the running ${oldest}`,
      why: "Kubernetes and kubeadm go forward by one minor version at a time.",
      remedy: `Run \`pulumi up\` with a version of 1.${Number(minorOf(oldest).split(".")[1]) + 1} first.`,
    }),
  ];
}

function programSteps(site: Site, host: HostFacts): Finding[] {
  return versionChanges(site, host).flatMap(({ part, key, from, to }) => {
    const found = `versions.${key} is ${to}, but the host runs ${from}`;
    if (part === "containerd" && ![0, 1].includes(minorsBetween(from, to))) {
      const why = "containerd carries its data forward by one minor version at a time, and never back.";
      const remedy = `Choose a version of ${minorOf(from)}, or of the minor after it.`;
      return [refusal("cluster-version", [host.node.name], { found, why, remedy })];
    }
    if (key === "kubernetes" || !isOlder(to, from)) return [];
    const why = "An older version is more often a stale stack file than a wish.";
    const remedy = `Set it to ${from} or later. To go back on purpose, add program-downgrade to checks.waive for one run.`;
    return [refusal("program-downgrade", [host.node.name], { found, why, remedy })];
  });
}

function heldAcrossMinors(site: Site, host: HostFacts): Finding[] {
  return versionDifferences(site, host)
    .filter(({ part, held, from, to }) => part === "containerd" && held && minorsBetween(from, to) !== 0)
    .map(({ from, to }) =>
      refusal("cluster-version", [host.node.name], {
        found: `the node is held at containerd ${from}, and versions.containerd is ${to}`,
        why: "It would get the settings of another minor version, and could fall further behind than containerd can catch up.",
        remedy: `Stay with containerd ${minorOf(from)} until the hold is lifted.`,
      }),
    );
}

function leftTooFarBehind(site: Site, facts: Facts): Finding[] {
  const leaving = new Set(site.leavingNodes.map(({ name }) => name));
  return (clusterOf(facts)?.nodes ?? [])
    .filter(({ name, kubeletVersion }) => !leaving.has(name) && kubeletVersion)
    .filter(({ kubeletVersion }) => minorsBetween(kubeletVersion, site.versions.kubernetes) > KUBELET_SKEW)
    .map(({ name, kubeletVersion }) =>
      refusal("cluster-version", [name], {
        found: `the node runs kubelet ${kubeletVersion}, and versions.kubernetes is ${site.versions.kubernetes}`,
        why: `A kubelet works with an API server that is at most ${KUBELET_SKEW} minor versions ahead.`,
        remedy: "Let the node catch up with the running version first, or remove it.",
      }),
    );
}

function unfitForUpgrade(site: Site, facts: Facts, upgrading: readonly HostFacts[]): Finding[] {
  const cluster = clusterOf(facts);
  // Going back is refused too, so the host on which a roll broke off must be able to go on.
  const resuming = memberControlPlanes(facts).flatMap((host) => (host.owed.length > 0 ? [host.node.address] : []));
  const unhealthy = (cluster ? unhealthyMembers(site, cluster) : [])
    .map(({ address }) => address)
    .filter((address) => !resuming.includes(address));
  const offline = upgrading.some((host) => upgradesControlPlane(site, host))
    ? site.offlineNodes.filter(isControlPlane)
    : [];
  // Without an API the control planes take no turns.
  const resumesAlone = resuming.length > 0 && upgrading.filter((host) => upgradesControlPlane(site, host)).length <= 1;
  const faults = [
    ...(cluster || resumesAlone ? [] : ["no API server is ready"]),
    ...(unhealthy.length > 0 ? [`etcd is not healthy at ${unhealthy.join(", ")}`] : []),
    ...offline.map(({ name }) => `the control plane ${name} is offline`),
  ];
  if (faults.length === 0) return [];
  return [
    refusal("cluster-etcd", [], {
      found: `this run upgrades the cluster, but ${faults.join(", and ")}`,
      why: "An upgrade restarts each control plane in turn, and the others must carry the cluster meanwhile.",
      remedy:
        "Fix that first, with the versions that run now. Give a control plane that is gone for good `state: lost`.",
    }),
  ];
}

function mixedWithMembership(site: Site, facts: Facts): Finding[] {
  const changing = [
    ...presentHosts(facts).flatMap((host) => (needsToJoin(host) ? [host.node] : [])),
    ...site.leavingNodes.filter((node) => node.state === "absent" && isDeparting(facts, node)),
  ].map(({ name }) => name);
  if (changing.length === 0) return [];
  return [
    refusal("cluster-upgrade", changing, {
      found: "this run would both upgrade the cluster and let nodes join or leave",
      why: "A node can join only at the cluster's version, and a failure of either would leave the other half done.",
      remedy:
        "Make one change, run `pulumi up`, then make the other. To finish an upgrade that has begun, give a node that must join `state: offline` until then.",
    }),
  ];
}

function changesCharts(site: Site, facts: Facts): boolean {
  return chartsInUse(site).some((chart) => {
    const running = valid(clusterOf(facts)?.chartVersions?.[`${RELEASES[chart].namespace}/${RELEASES[chart].name}`]);
    return running !== null && running !== valid(site.versions[chart]);
  });
}

export function checkVersions(site: Site, facts: Facts): Finding[] {
  const upgrading = upgradingHosts(site, facts);
  const wrong = [
    ...kubernetesStep(site, facts),
    ...upgrading.flatMap((host) => programSteps(site, host)),
    ...presentHosts(facts).flatMap((host) => (needsToJoin(host) ? [] : heldAcrossMinors(site, host))),
    ...leftTooFarBehind(site, facts),
  ];
  if (upgrading.length === 0 && !changesCharts(site, facts)) return wrong;
  return [...wrong, ...unfitForUpgrade(site, facts, upgrading), ...mixedWithMembership(site, facts)];
}
