import { eventually } from "../support/wait";
import { topology } from "../topology";
import { kubectl, readyObjects } from "./kubectl";

const WAIT_SECONDS = 120;
const ALL_NODES = topology.nodes.map(({ name }) => name);
const CONTROL_PLANES = topology.nodes.filter(({ role }) => role === "control-plane").map(({ name }) => name);

function expectNames(what: string, found: readonly string[], expected: readonly string[]): void {
  const [have, want] = [found, expected].map((names) => names.toSorted().join(", "));
  if (have !== want) throw new Error(`the ${what} are [${String(have)}], not [${String(want)}]`);
}

/** Waits until exactly these nodes exist and are Ready. */
export function verifyNodes(expected: readonly string[] = ALL_NODES): Promise<{ name: string; version: string }[]> {
  return eventually("the nodes to be Ready", WAIT_SECONDS, async () => {
    const nodes = (await readyObjects(["nodes"])).map(({ metadata, status }) => ({
      name: metadata.name,
      version: status?.nodeInfo?.kubeletVersion ?? "unknown",
    }));
    const names = nodes.map(({ name }) => name);
    expectNames("nodes", names, expected);
    return nodes;
  });
}

export interface EtcdMember {
  /** Absent until the member has started. */
  readonly name?: string;
  readonly peerURLs: readonly string[];
  readonly isLearner?: boolean;
}

/** Runs etcdctl in the etcd pod of this control plane. */
export function etcdctl(node: string, args: readonly string[]): Promise<string> {
  const pki = "/etc/kubernetes/pki/etcd";
  const tls = [`--cacert=${pki}/ca.crt`, `--cert=${pki}/healthcheck-client.crt`, `--key=${pki}/healthcheck-client.key`];
  return kubectl(["exec", "--namespace=kube-system", `etcd-${node}`, "--", "etcdctl", ...tls, ...args]);
}

/** Waits until etcd has exactly these members, all voting and healthy. */
export function verifyEtcd(expected: readonly string[] = CONTROL_PLANES): Promise<EtcdMember[]> {
  const [via] = expected;
  if (via === undefined) throw new Error("etcd cannot be asked without at least one member to ask.");
  return eventually("etcd to be healthy", WAIT_SECONDS, async () => {
    const list = await etcdctl(via, ["member", "list", "--write-out=json"]);
    const { members } = JSON.parse(list) as { members: EtcdMember[] };
    const names = members.map(({ name = "unstarted", isLearner }) => (isLearner ? `${name} (learner)` : name));
    expectNames("members", names, expected);
    await etcdctl(via, ["endpoint", "health", "--cluster"]);
    return members;
  });
}
