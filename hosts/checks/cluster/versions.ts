import { coerce } from "semver";
import type { Site } from "../../../config/site";
import { clusterOf, isMember, memberControlPlanes, presentHosts } from "../../plan/members";
import type { Facts, HostFacts } from "../../survey/facts";
import type { Finding } from "../finding";
import { refusal } from "./refusal";

function kubernetesChange(site: Site, facts: Facts): Finding[] {
  const running = clusterOf(facts)?.version ?? memberControlPlanes(facts)[0]?.records.kubelet?.notes["drain.kubelet"];
  // A distribution's build adds a suffix to the version that it reports.
  if (!running || coerce(running)?.version === coerce(site.versions.kubernetes)?.version) return [];
  return [
    refusal("cluster-version", [], {
      found: `versions.kubernetes is ${site.versions.kubernetes}, but the cluster runs ${running}`,
      why: "gpuplane does not upgrade the control plane, and a kubelet must not be newer than it.",
      remedy: `Set it to ${running}. After \`kubeadm upgrade\` on the control planes, set the new version; \`pulumi up\` then brings the kubelets along.`,
    }),
  ];
}

function containerdJump(site: Site, host: HostFacts): Finding[] {
  const [from, to] = [coerce(host.records.runtime?.notes["drain.containerd"]), coerce(site.versions.containerd)];
  if (!from || !to || [0, 1].includes(to.minor - from.minor)) return [];
  return [
    refusal("cluster-version", [host.node.name], {
      found: `versions.containerd is ${to.version}, but the host runs ${from.version}`,
      why: "containerd carries its data forward by one minor version at a time, and never back.",
      remedy: `Choose a version of ${from.major}.${from.minor}, or of the minor after it.`,
    }),
  ];
}

export function checkVersions(site: Site, facts: Facts): Finding[] {
  const members = presentHosts(facts).filter((host) => isMember(facts, host));
  return [...kubernetesChange(site, facts), ...members.flatMap((host) => containerdJump(site, host))];
}
