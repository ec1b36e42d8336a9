import { chartsInUse, RELEASES } from "../../config/layers";
import { HAMI_PLUGIN_LABEL, NVIDIA_PLUGIN_LABEL } from "../../config/placement";
import type { Site, SiteNode } from "../../config/site";
import { controlPlanes, isControlPlane } from "../../config/topology";
import { containerdConfiguration } from "../../hosts/files/containerd";
import { kubeletConfiguration } from "../../hosts/files/kubelet";
import { nodeLabels, nodeTaints, taintText } from "../../hosts/node-labels";
import { makePlan } from "../../hosts/plan";
import { effectsOf, type Upgrade } from "../../hosts/plan/effects";
import { summary } from "../../hosts/plan/summary";
import { hostSteps } from "../../hosts/steps/host";
import { scriptDigest } from "../../hosts/steps/step";
import type { ClusterFacts, Facts, HostFacts, PodFacts, RecordedItem } from "../../hosts/survey/facts";
import type { MachineFacts } from "../../hosts/survey/machine";
import type { StackMemory } from "../../hosts/survey/state";
import { corefile } from "../../manifests/coredns";
import { coreDnsSettings } from "../../manifests/settings";
import { GATEWAY_API_KINDS } from "../../mirror/layout";

/** The nonce of the run under test, and that of the run which built the cluster. */
export const NOW = "bbbbbbbbbbbb";
export const THEN = "aaaaaaaaaaaa";

export const EMPTY_STACK: StackMemory = { hadCluster: false, revisions: {}, releases: [] };
export const OFFLINE: Facts = { hosts: [] };

function corefileOf(site: Site) {
  const settings = coreDnsSettings(site);
  return settings && corefile(settings);
}

export function planOf(site: Site, facts: Facts, nonce = NOW, stagedImages?: string[]) {
  return makePlan(site, facts, { stagedImages, nonce });
}

function blankHost(site: Site, node: SiteNode): HostFacts {
  return {
    node,
    access: { target: { ...node.ssh, hostKey: `ssh-ed25519 key-of-${node.name}` }, bastion: site.ssh.bastion },
    machine: { interfaceName: "eno1" } as MachineFacts,
    busy: false,
    prepared: false,
    membership: "blank",
    attempted: false,
    traces: [],
    records: {},
    attachments: [],
    newerFormats: [],
    owed: [],
    certificates: [],
    componentVersions: [],
  };
}

/** Fresh machines and a new stack. */
export function bare(site: Site): Facts {
  const surveyed = [...site.nodes, ...site.leavingNodes.filter(({ state }) => state === "absent")];
  return { stack: EMPTY_STACK, hosts: surveyed.map((node) => blankHost(site, node)) };
}

function healthyCluster(site: Site): ClusterFacts {
  const plugin = site.gpu.mode === "hami" ? HAMI_PLUGIN_LABEL : NVIDIA_PLUGIN_LABEL;
  return {
    version: site.versions.kubernetes,
    nodes: site.nodes.map((node) => ({
      name: node.name,
      ready: true,
      kubeletVersion: site.versions.kubernetes,
      labels: { ...nodeLabels(node), ...(node.gpu && { [plugin.key]: plugin.value }) },
      taints: nodeTaints(site, node).map(taintText),
      ourLabels: Object.entries(nodeLabels(node)).map((label) => label.join("=")),
      ourTaints: nodeTaints(site, node).map(taintText),
    })),
    etcd: controlPlanes(site).map(({ name, address }) => ({
      id: `id-${name}`,
      address,
      learner: false,
      healthy: true,
    })),
    hasNvidiaPlugin: site.gpu.enabled && site.gpu.mode === "whole",
    pods: [],
    helm: chartsInUse(site).map((chart) => ({ ...RELEASES[chart], status: "deployed" })),
    crds: GATEWAY_API_KINDS.map((kind) => `${kind}.gateway.networking.k8s.io`),
    corefile: corefileOf(site)?.trim() ?? "",
    caSecret: { ours: true, root: "" },
    issuerSecret: "gpuplane-intermediate-ca",
    appliedSettings: site.settings,
  };
}

/** The hosts and the stack after a first `up` of `site` that succeeded. */
export function built(site: Site): Facts {
  const first = planOf(site, bare(site), THEN);
  const hosts = first.hosts.map(({ node, runs }): HostFacts => {
    const records = Object.values(hostSteps(site, node)).map((step) => [
      step.name,
      { revision: runs[step.name]!.revision, notes: { ...step.notes, script: scriptDigest(step) }, items: [] },
    ]);
    const kubeconfig = { revision: first.kubeconfig.revision, notes: {}, items: [] };
    return {
      ...blankHost(site, node),
      prepared: true,
      membership: "member",
      traces: ["/etc/kubernetes/kubelet.conf"],
      clusterId: "our-ca",
      settings: {
        kubelet: kubeletConfiguration(site, node),
        containerd: containerdConfiguration(site),
        containerdInUse: containerdConfiguration(site),
      },
      records: { ...Object.fromEntries(records), ...(node === first.adminNode && { kubeconfig }) },
      ...(isControlPlane(node) && {
        cluster: healthyCluster(site),
        componentVersions: Array(3).fill(site.versions.kubernetes),
        certificates: [
          { name: "ca", daysLeft: 3650 },
          { name: "apiserver", daysLeft: 365 },
        ],
        encryptionKey: "digest-of-the-key",
      }),
    };
  });
  const hostRuns = first.hosts.flatMap(({ node, runs }) =>
    Object.entries(runs).flatMap(([step, run]) => (run ? [[`${node.name}-${step}`, run] as const] : [])),
  );
  const runs = [...hostRuns, ...Object.entries(first.layers.runs)];
  const stack = {
    hadCluster: true,
    corefile: corefileOf(site),
    adminNode: first.adminNode.name,
    revisions: Object.fromEntries(runs.map(([name, run]) => [name, run.revision])),
    releases: chartsInUse(site).map((chart) => RELEASES[chart].name),
  };
  return { stack, hosts };
}

/** The summary's lines. */
export function saidOf(site: Site, facts: Facts, upgrades: Upgrade[] = []) {
  return summary(site, facts, planOf(site, facts), effectsOf(site, facts, upgrades))
    .split("\n")
    .flatMap((line) => (line.startsWith(" ") ? [line.trim()] : []));
}

export type Event = (facts: Facts) => Facts;

export function given(facts: Facts, ...events: Event[]): Facts {
  return events.reduce((before, event) => event(before), facts);
}

/** The same machines as an edited stack file sees them. They are matched by address, and new ones are blank. */
export const seenBy =
  (site: Site): Event =>
  (facts) => ({
    ...facts,
    hosts: bare(site).hosts.map((blank) => {
      const known = facts.hosts.find(({ node }) => node.address === blank.node.address);
      return { ...(known ?? blank), node: blank.node };
    }),
  });

export const onHost =
  (name: string, change: Partial<HostFacts> | ((host: HostFacts) => Partial<HostFacts>)): Event =>
  (facts) => {
    if (!facts.hosts.some(({ node }) => node.name === name)) throw new Error(`There is no host ${name}.`);
    const changed = (host: HostFacts) => ({ ...host, ...(typeof change === "function" ? change(host) : change) });
    return { ...facts, hosts: facts.hosts.map((host) => (host.node.name === name ? changed(host) : host)) };
  };

export const inCluster =
  (change: Partial<ClusterFacts> | ((cluster: ClusterFacts) => Partial<ClusterFacts>)): Event =>
  (facts) => ({
    ...facts,
    hosts: facts.hosts.map(({ cluster, ...host }) => ({
      ...host,
      cluster: cluster && { ...cluster, ...(typeof change === "function" ? change(cluster) : change) },
    })),
  });

export const inStack =
  (change: Partial<StackMemory>): Event =>
  (facts) => ({ ...facts, stack: { ...facts.stack!, ...change } });

export const stateLost: Event = (facts) => ({ ...facts, stack: EMPTY_STACK });

export const apiDown: Event = (facts) => ({
  ...facts,
  hosts: facts.hosts.map((host) => ({ ...host, cluster: undefined })),
});

export const unreachable =
  (name: string): Event =>
  (facts) => ({ ...facts, hosts: facts.hosts.filter(({ node }) => node.name !== name) });

export const etcdDown = (name: string): Event =>
  inCluster(({ etcd }) => ({
    etcd: etcd.map((each) => (each.id === `id-${name}` ? { ...each, healthy: false } : each)),
  }));

const NOTHING = {
  prepared: false,
  traces: [],
  records: {},
  clusterId: undefined,
  cluster: undefined,
  certificates: [],
  componentVersions: [],
};

/** Reinstalled; the cluster still lists it. */
export const wiped =
  (name: string): Event =>
  (facts) =>
    given(facts, onHost(name, { ...NOTHING, membership: "blank" }), etcdDown(name));

export const unfinished = (name: string): Event =>
  onHost(name, { membership: "unfinished", attempted: true, cluster: undefined });

/** A node of a cluster that somebody made by hand. */
export const strangers = (name: string): Event =>
  onHost(name, { ...NOTHING, membership: "member", clusterId: "their-ca", traces: ["/etc/kubernetes/kubelet.conf"] });

export const unlisted = (name: string): Event =>
  inCluster(({ nodes, etcd }) => ({
    nodes: nodes.filter((node) => node.name !== name),
    etcd: etcd.filter(({ id }) => id !== `id-${name}`),
  }));

export const drifted = (name: string, step: string, item: Partial<RecordedItem> = {}): Event =>
  onHost(name, ({ records }) => {
    const items = [{ kind: "file", key: "/etc/example", left: "a", now: "b", actions: [], ...item }];
    return { records: { ...records, [step]: { ...records[step]!, items } } };
  });

export const onNode = (name: string, change: Partial<ClusterFacts["nodes"][number]>): Event =>
  inCluster(({ nodes }) => ({ nodes: nodes.map((node) => (node.name === name ? { ...node, ...change } : node)) }));

/** Switched off; the cluster still lists it. */
export const dead =
  (name: string): Event =>
  (facts) =>
    given(facts, unreachable(name), etcdDown(name), onNode(name, { ready: false }));

export const owing = (name: string, step: string, action: string): Event =>
  onHost(name, ({ owed }) => ({ owed: [...owed, { step, action }] }));

export const noting = (name: string, step: string, notes: Record<string, string>): Event =>
  onHost(name, ({ records }) => ({
    records: { ...records, [step]: { ...records[step]!, notes: { ...records[step]!.notes, ...notes } } },
  }));

export const runningKubelet =
  (name: string, version: string): Event =>
  (facts) =>
    given(facts, noting(name, "kubelet", { "drain.kubelet": version }), onNode(name, { kubeletVersion: version }));

export const runningControlPlane = (name: string, version: string): Event =>
  onHost(name, ({ cluster }) => ({
    componentVersions: Array(3).fill(version),
    cluster: cluster && { ...cluster, version },
  }));

export const expiring = (name: string, daysLeft: number, certificate = "apiserver"): Event =>
  onHost(name, ({ certificates }) => ({
    certificates: [...certificates.filter((each) => each.name !== certificate), { name: certificate, daysLeft }],
  }));

/** The pod team/train on gpu-h200, unless `change` says otherwise. */
export const withPod = (change: Partial<PodFacts> = {}): Event =>
  inCluster({
    pods: [
      { name: "team/train", node: "gpu-h200", hasController: true, usesGpu: false, staysOnNode: false, ...change },
    ],
  });
