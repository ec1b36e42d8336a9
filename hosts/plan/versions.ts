import { coerce } from "semver";
import type { Site } from "../../config/site";
import type { VersionKey } from "../../config/versions";
import type { Facts, HostFacts } from "../survey/facts";
import { owedActions } from "./cost";
import { isMember, presentHosts } from "./members";

export interface VersionChange {
  readonly part: "control plane" | "kubelet" | "containerd" | "runc" | "kube-vip";
  readonly key: VersionKey;
  readonly from: string;
  readonly to: string;
  /** The node keeps what it has. */
  readonly held: boolean;
}

const RECORDED = [
  { part: "kubelet", key: "kubernetes", step: "kubelet", note: "drain.kubelet" },
  { part: "containerd", key: "containerd", step: "runtime", note: "drain.containerd" },
  { part: "runc", key: "runc", step: "runtime", note: "drain.runc" },
  { part: "kube-vip", key: "kubeVip", step: "membership", note: "kubeVip" },
] as const;

/** Where a member differs from the stack file. Of the control plane the manifests count, so that a roll resumes from what runs. */
export function versionDifferences({ versions }: Site, host: HostFacts): VersionChange[] {
  const components = [...new Set(host.componentVersions)].map(
    (from) => ({ part: "control plane", key: "kubernetes", from, held: false }) as const,
  );
  const programs = RECORDED.flatMap(({ part, key, step, note }) => {
    const from = host.records[step]?.notes[note];
    return from ? [{ part, key, from, held: host.node.hold && note.startsWith("drain.") }] : [];
  });
  return [...components, ...programs]
    .map((found) => ({ ...found, to: versions[found.key] }))
    .filter(({ from, to }) => from !== to);
}

export function versionChanges(site: Site, host: HostFacts): VersionChange[] {
  return versionDifferences(site, host).filter((change) => !change.held);
}

export function upgradesControlPlane(site: Site, host: HostFacts): boolean {
  const resumes = owedActions(host, "control-plane").includes("upgrade");
  return resumes || versionChanges(site, host).some(({ part }) => part === "control plane");
}

export function upgradingHosts(site: Site, facts: Facts): HostFacts[] {
  return presentHosts(facts).filter(
    (host) => isMember(facts, host) && (versionChanges(site, host).length > 0 || upgradesControlPlane(site, host)),
  );
}

export function minorsBetween(from: string, to: string): number {
  return (coerce(to)?.minor ?? 0) - (coerce(from)?.minor ?? 0);
}

export function describeVersions(site: Site, host: HostFacts): string[] {
  return versionDifferences(site, host).map(({ part, from, to, held }) =>
    held ? `is held: ${part} stays at ${from}, not ${to}` : `${part} goes from ${from} to ${to}`,
  );
}
