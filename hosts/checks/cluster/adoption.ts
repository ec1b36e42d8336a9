import type { Secrets } from "../../../config/secrets";
import type { Site } from "../../../config/site";
import { groupBy } from "../../../lib/collections";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { obstaclesOf } from "../../adoption/obstacles";
import { clusterOf, isAdopting, isMember } from "../../plan/members";
import type { Facts } from "../../survey/facts";
import { refusal, warning } from "./catalog";

export function adoptionNotAsked(facts: Facts): Finding {
  const members = facts.hosts.filter((host) => isMember(facts, host));
  const hasBegun = members.some(({ records }) => records.adoption);
  return refusal(
    "cluster-adoption",
    members.map(({ node }) => node.name),
    {
      found: hasBegun
        ? "gpuplane has begun to take this cluster over, and has not finished"
        : `the hosts run a kubeadm cluster of Kubernetes ${clusterOf(facts)?.version} that gpuplane did not build`,
      why: "It is left as it is until the stack file asks for it.",
      remedy:
        "Set cluster.adopt to true, and read what `pulumi preview` lists. " +
        "`gpuplane init --from-cluster ADDRESS` writes a stack file that matches the cluster.",
    },
  );
}

/** One refusal for all of them. `alsoFound` are the hosts' own findings that stand in the way. */
export function checkObstacles(site: Site, facts: Facts, secrets: Secrets, alsoFound: readonly Finding[]): Finding[] {
  const all = [
    ...obstaclesOf(site, facts, secrets),
    ...alsoFound.flatMap(({ nodes, found }) => nodes.map((node) => ({ node, text: found }))),
  ];
  const lines = [...groupBy(all, ({ text }) => text)].map(([text, alike]) => {
    const nodes = nameList(alike.flatMap(({ node }) => node ?? []));
    return `\n  - ${nodes && `${nodes}: `}${text}`;
  });
  if (lines.length === 0) return [];
  return [
    refusal("cluster-adoption", [], {
      found: `this cluster cannot be taken over as it is:${lines.join("")}`,
      why: "The run could end its workloads, or leave a cluster that a later run would break.",
      remedy:
        "Change the stack file where a line says how, or else the cluster, by hand. `gpuplane backup` works meanwhile.",
    }),
  ];
}

export function checkAdoptionKey(site: Site, facts: Facts): Finding[] {
  if (!site.cluster.adopt || !clusterOf(facts) || isAdopting(facts)) return [];
  return [
    warning("cluster-adoption", [], {
      found: "cluster.adopt is set, and the cluster is gpuplane's already",
      why: "A new stack would take over whatever ran at these addresses.",
      remedy: "Take the key out.",
    }),
  ];
}
