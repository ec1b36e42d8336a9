import type { Site } from "../../../config/site";
import { API_PORT, listedNodes } from "../../../config/topology";
import { certificateConcerns } from "../../../hosts/plan/certificates";
import type { HostHealth } from "../observe/host";
import { conditionOf, explanation, holds, named } from "../observe/objects";
import { isReady, type Snapshot } from "../observe/snapshot";
import { type Problem, RUN_UP } from "./problem";
import { knownRemedy } from "./remedies";

export const DAY = 86_400_000;
const FULL_PERCENT = 95;

function serviceProblems({ stopped, drift }: HostHealth): Problem[] {
  return stopped.map(({ service, state, error }) => {
    const edits = drift.filter((line) => line.startsWith("/") && line.includes(service));
    return {
      subject: service === "kubelet" ? "kubelet" : "containerd",
      found: [`${service} is ${state === "activating" ? "failing to start" : state}`, ...edits, error]
        .filter(Boolean)
        .join("; "),
      remedy: knownRemedy(error) ?? `Run \`pulumi up\`. If it stops again, read \`journalctl -u ${service}\` there.`,
    };
  });
}

function certificateProblems(site: Site, { certificates }: HostHealth): Problem[] {
  return certificateConcerns(site, certificates).map(({ kind, found, remedy }) => ({
    subject: kind === "expired" ? "certificates" : "expiry",
    found: found.replace("the", "The"),
    remedy,
    warning: kind !== "expired",
  }));
}

function problemsOn(site: Site, host: HostHealth): Problem[] {
  if (host.busy) {
    return [
      { subject: "machine", found: "A gpuplane run is changing this host", remedy: "Let it finish.", warning: true },
    ];
  }
  if (host.restoring !== undefined) {
    return [{ subject: "machine", found: "A restore has not finished", remedy: "Run `gpuplane restore` again." }];
  }
  if (host.membership !== "member") {
    const remedy = "Run `pulumi up`. If every control plane was wiped, use `gpuplane restore`.";
    return [{ subject: "machine", found: "The host has not joined the cluster", remedy }];
  }
  const problems = [...serviceProblems(host), ...certificateProblems(site, host)];
  const add = (subject: Problem["subject"], found: string, remedy: string, warning?: true): number =>
    problems.push({ subject, found, remedy, warning });

  const full = host.disks.find(({ percent }) => percent >= FULL_PERCENT);
  if (full) add("disk", `The disk under ${full.path} is ${full.percent}% full`, "Free space on it.", true);
  if (!host.hasResolver) add("resolver", "The resolver file for pods is missing, so no pod can start", RUN_UP);
  for (const { address, index, isLost, xids } of host.faultyCards ?? []) {
    const lines = xids.map((line) => `; ${line}`).join("");
    const remedy = "Reboot the node with `gpuplane maintain`. If it happens again, have the card serviced.";
    if (isLost) add("gpu-card", `The card at PCI ${address} is lost${lines}`, remedy);
    else add("gpu-card", `Card ${index} at PCI ${address} has faulted since the boot${lines}`, remedy, true);
  }
  if (host.driverError && !host.faultyCards?.some(({ isLost }) => isLost)) {
    const remedy = "Fix NVIDIA's driver on the host; after an update of it, reboot. `gpuplane check` says more.";
    add("gpu-driver", `nvidia-smi fails on the host: ${host.driverError}`, remedy);
  }
  const registryEdits = host.drift.filter((line) => /certs\.d|mirror-ca/.test(line));
  if (host.mirrorError) {
    const remedy = /resolve/.test(host.mirrorError) ? RUN_UP : "Check the mirror, and run `gpuplane mirror check`.";
    add("mirror", `The mirror is out of reach: ${host.mirrorError}`, remedy, true);
  } else if (registryEdits.length > 0) {
    add("mirror", registryEdits.join("; "), RUN_UP, true);
  }
  const rest = host.drift.filter((line) => !problems.some(({ found }) => found.includes(line)));
  const edits = rest.filter((line) => !host.stopped.some(({ service }) => line.startsWith(`the service ${service} `)));
  if (edits.length > 0) add("drift", `Not as the last run left it: ${edits.join("; ")}`, RUN_UP, true);
  return problems;
}

/** A host that only we cannot reach explains nothing in the cluster. */
function unreachedProblems(snapshot: Snapshot): Problem[] {
  return snapshot.unreached.map(({ node: { name }, finding: { found, remedy } }) =>
    isReady(snapshot, name)
      ? { subject: "ssh", node: name, found, remedy }
      : { subject: "machine", node: name, found, remedy },
  );
}

function nodeProblems({ site, cluster }: Snapshot): Problem[] {
  if (!cluster) return [];
  return site.nodes.flatMap(({ name: node }): Problem[] => {
    const object = named(cluster.nodes, node);
    if (!object) return [{ subject: "node", node, found: "The cluster has no such Node", remedy: RUN_UP }];
    const ready = conditionOf(object, "Ready");
    const pressure = ["DiskPressure", "MemoryPressure", "PIDPressure"].find((type) => holds(object, type));
    const found = `The Node is not ready: ${explanation(ready)}`;
    if (pressure) {
      const remedy = "Free that resource on the host. Until then kubelet evicts pods.";
      return [{ subject: "node", node, found: `The Node has ${pressure}`, remedy }];
    }
    if (ready?.status === "True") return [];
    if (/network plugin|NetworkPluginNotReady|cni /i.test(found)) {
      return [{ subject: "pod-network", node, found, remedy: "Look at the node's CNI pod and /etc/cni/net.d." }];
    }
    const remedy = `Read \`journalctl -u kubelet\` on it, and check that it reaches ${site.cluster.apiAddress}:${API_PORT}.`;
    return [{ subject: "node", node, found, remedy, alsoAfter: ["vip"] }];
  });
}

function strangers({ site, cluster }: Snapshot): Problem[] {
  const listed = listedNodes(site).map(({ name }) => name);
  return (cluster?.nodes ?? [])
    .filter(({ metadata }) => !listed.includes(metadata.name))
    .map(({ metadata }) => ({
      subject: "drift",
      node: metadata.name,
      found: "The stack file does not list this Node",
      remedy: "Add it to `nodes`, with `state: absent` if it is to leave.",
      warning: true,
    }));
}

export function hostProblems(snapshot: Snapshot): Problem[] {
  return [
    ...unreachedProblems(snapshot),
    ...snapshot.hosts.flatMap((host) =>
      problemsOn(snapshot.site, host).map((problem) => ({ ...problem, node: host.node.name })),
    ),
    ...nodeProblems(snapshot),
    ...strangers(snapshot),
  ];
}
