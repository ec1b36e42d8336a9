import type { Site, SiteNode } from "../../config/site";
import { isControlPlane, memberNodes } from "../../config/topology";
import type { Finding } from "../../lib/finding";
import { nameList } from "../../lib/lists";
import { refusal } from "../checks/cluster/catalog";
import { refuseIfAny } from "../recovery/refusal";
import { openMaintenance } from "./open";
import { hasWork, type Request } from "./request";
import { isSeen, type Seen, type Unseen } from "./survey";

type Hosts = readonly (Seen | Unseen)[];

export function otherControlPlanes(site: Site, node: SiteNode): SiteNode[] {
  return memberNodes(site).filter((each) => isControlPlane(each) && each.name !== node.name);
}

function isNamed({ nodes }: Request, { node }: Seen | Unseen): boolean {
  return nodes.some(({ name }) => name === node.name);
}

function unreached({ finding }: Unseen): Finding {
  return { ...finding, remedy: `${finding.remedy} To go on without it, set \`state: offline\`.` };
}

function stranger({ node }: Seen): Finding {
  return refusal("cluster-foreign", [node.name], {
    found: "the host has not joined this stack's cluster as this node",
    why: "It may be somebody else's machine.",
    remedy: "Check the node's address and the stack, and run `pulumi up` first.",
  });
}

function busy({ node }: Seen): Finding {
  return refusal("cluster-busy", [node.name], {
    found: "a step of another run is at work, or a restore is unfinished",
    why: "It may have a node out of service, and no second one is taken out.",
    remedy: "Wait for it to end; its log is in /var/log/gpuplane.",
  });
}

function leftOut({ node }: Seen): Finding {
  return refusal("cluster-busy", [node.name], {
    found: "`pulumi up` has taken this node out and not put it back",
    why: "No second node is taken out meanwhile.",
    remedy: "Let that run end, or run `pulumi up` again.",
  });
}

function losesQuorum(site: Site, node: SiteNode): Finding[] {
  if (!isControlPlane(node) || otherControlPlanes(site, node).length !== 1) return [];
  return [
    refusal("cluster-etcd", [node.name], {
      found: "the cluster has two control planes",
      why: "etcd has no quorum while either is away.",
      remedy: "Add the third first.",
    }),
  ];
}

/** What stands against this run on the hosts. One that takes no node out minds only the nodes that it names. */
export function obstacles(request: Request, hosts: Hosts): Finding[] {
  const minded = hosts.filter((host) => hasWork(request) || isNamed(request, host));
  const open = hosts.filter(isSeen).filter((host) => host.open);
  const resumed = open.find((host) => isNamed(request, host));
  return minded.flatMap((host) => {
    if (!isSeen(host)) return [unreached(host)];
    if (isNamed(request, host) && !host.ours) return [stranger(host)];
    if (host.busy) return [busy(host)];
    if (!hasWork(request)) return [];
    if (host.open && host !== resumed) return [openMaintenance(host.node.name)];
    return host.takenOutByUp ? [leftOut(host)] : [];
  });
}

/** The control plane that is asked for the turn: if possible, not one that is under maintenance. */
export function adminAmong(hosts: Hosts): SiteNode {
  const serving = hosts.filter(isSeen).filter((host) => host.ours && host.servesApi);
  const admin = serving.find((host) => !host.open) ?? serving[0];
  if (!admin) throw new Error("No control plane's API server is ready. `gpuplane status` says why.");
  return admin.node;
}

/** The nodes in their order, or a refusal. `holder` has the turn from an earlier run, and goes first. */
export function planMaintenance(site: Site, request: Request, hosts: Hosts, holder: string | undefined): SiteNode[] {
  const isBegun = ({ name }: SiteNode): boolean =>
    name === holder || hosts.some((host) => isSeen(host) && host.open && host.node.name === name);
  const begun = request.nodes.filter(isBegun).sort((a, b) => Number(b.name === holder) - Number(a.name === holder));
  const fresh = request.nodes.filter((node) => !isBegun(node));
  refuseIfAny([
    ...(holder === undefined || begun.some(({ name }) => name === holder) ? [] : [openMaintenance(holder)]),
    ...(hasWork(request) ? request.nodes.flatMap((node) => losesQuorum(site, node)) : []),
  ]);
  if (!hasWork(request) && fresh.length > 0) {
    const names = nameList(fresh.map(({ name }) => name));
    throw new Error(`There is nothing to do on ${names}: no maintenance is open there. Give --run, --reboot or both.`);
  }
  return [...begun, ...fresh];
}

/** While one control plane is being mended, etcd can spare no other. Those are judged when their turn comes. */
export function judgedAtOnce(nodes: readonly SiteNode[], hosts: Hosts): SiteNode[] {
  const mended = hosts.filter(isSeen).find(({ node, open }) => open && isControlPlane(node));
  return nodes.filter((node) => !mended || !isControlPlane(node) || node.name === mended.node.name);
}

/** `pods` are the lines of lib/evictions. */
export function podsInTheWay(node: SiteNode, pods: readonly string[]): Finding[] {
  if (pods.length === 0) return [];
  return [
    refusal("cluster-drain", [node.name], {
      found: nameList(pods, "; "),
      why: "A drain would end their work.",
      remedy: "Let them finish, which --wait does, or allow it in the stack file with the key that is named.",
    }),
  ];
}
