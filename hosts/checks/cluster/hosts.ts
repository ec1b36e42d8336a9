import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { isMember, needsToJoin, presentHosts } from "../../plan/members";
import { fixedSettings } from "../../steps/host";
import type { Facts, HostFacts } from "../../survey/facts";
import { refusal } from "./catalog";

function busy(host: HostFacts): Finding[] {
  if (!host.busy) return [];
  return [
    refusal("cluster-busy", [host.node.name], {
      found: "a step of another run is still at work",
      why: "What the host looks like now is not what it will look like.",
      remedy: "Wait for it to end; its log is in /var/log/gpuplane.",
    }),
  ];
}

function restoring(host: HostFacts): Finding[] {
  if (host.restoring === undefined) return [];
  return [
    refusal("cluster-busy", [host.node.name], {
      found: "a restore has begun here and not ended",
      why: "Repairing the host now could start etcd on the data that the restore was replacing.",
      remedy: "Run `gpuplane restore` again.",
    }),
  ];
}

function newerRecords(host: HostFacts): Finding[] {
  if (host.newerFormats.length === 0) return [];
  return [
    refusal("cluster-record-format", [host.node.name], {
      found: `a newer gpuplane wrote the records ${host.newerFormats.join(", ")} in /var/lib/gpuplane`,
      why: "This version would misread them.",
      remedy: "Use the version of gpuplane that last ran here, or a later one.",
    }),
  ];
}

function foreign(facts: Facts, host: HostFacts): Finding[] {
  if (needsToJoin(host) || isMember(facts, host)) return [];
  const what = host.membership === "member" ? "a node of another cluster" : "parts of a Kubernetes node";
  return [
    refusal("cluster-foreign", [host.node.name], {
      found: `the host holds ${what}: ${host.traces.join(", ")}`,
      why: "gpuplane resets only what is provably its own unfinished attempt, and these may be somebody's data.",
      remedy:
        "Check the node's address. A new stack can take over a cluster whose API answers (cluster.adopt). If nothing there is needed, run `kubeadm reset` on the host and empty /etc/kubernetes and /var/lib/etcd.",
    }),
  ];
}

function changedSettings(site: Site, facts: Facts, host: HostFacts): Finding[] {
  const recorded = isMember(facts, host) ? (host.records.membership?.notes ?? {}) : {};
  return Object.entries(fixedSettings(site, host.node))
    .filter(([key, value]) => key in recorded && recorded[key] !== value)
    .map(([key, value]) =>
      refusal("cluster-fixed-setting", [host.node.name], {
        found: `${key} is ${value}, but the host joined with ${recorded[key]}`,
        why: "kubeadm builds this into certificates and etcd's membership, so it cannot change on a member.",
        remedy: key.startsWith("nodes")
          ? "Put the old value back. To change it, set the node's `state: absent`, run `pulumi up`, then list it anew."
          : "Put the old value back. Only a new cluster can have another: build one beside this, or destroy this one first.",
      }),
    );
}

export function checkInstallations(site: Site, facts: Facts): Finding[] {
  return [
    ...facts.hosts.flatMap((host) => [
      ...busy(host),
      ...restoring(host),
      ...newerRecords(host),
      ...changedSettings(site, facts, host),
    ]),
    ...presentHosts(facts).flatMap((host) => foreign(facts, host)),
  ];
}
