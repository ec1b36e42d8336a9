import { get, NODES, onEach } from "./cluster";

interface Running {
  /** A container's id, or a service's process. */
  id: string;
  /** Each way in which a summary may name it. */
  names: string[];
  pod?: string;
  /** An earlier run has ended it. */
  ending?: boolean;
}

function workloadOf({ metadata }) {
  const { kind, name } = metadata.ownerReferences?.[0] ?? {};
  if (kind === "Node") return metadata.name.replace(`-${name}`, "");
  return kind && `${metadata.namespace}/${kind === "ReplicaSet" ? name.replace(/-[^-]*$/, "") : name}`;
}

/** Every container that containerd runs, and the two services, on every host. */
export async function running(): Promise<Running[]> {
  const script = "systemctl show --property MainPID --value containerd kubelet | xargs; crictl ps --output json";
  const [hosts, { items }] = await Promise.all([onEach(script), get("pods", "--all-namespaces")]);
  const workloads = new Map(items.map((pod) => [`${pod.metadata.namespace}/${pod.metadata.name}`, workloadOf(pod)]));
  const ending = new Set(items.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [metadata.uid] : [])));
  return NODES.flatMap((node) => {
    const [pids, ...json] = hosts[node].split("\n");
    const services = pids.split(" ").map((pid, index) => ({
      id: `${node} ${pid}`,
      names: [`${["containerd", "kubelet"][index]} on ${node}`],
    }));
    const containers = JSON.parse(json.join("\n")).containers.map(({ id, labels }) => {
      const pod = `${labels["io.kubernetes.pod.namespace"]}/${labels["io.kubernetes.pod.name"]}`;
      const uid = labels["io.kubernetes.pod.uid"];
      return { id, pod: uid, ending: ending.has(uid), names: [`${workloads.get(pod)} on ${node}`, pod] };
    });
    return [...services, ...containers];
  });
}

/** What the last part of a summary says will go, and what it says may. */
export function promised(messages: string) {
  const lines = /In all, this run:\n((?:.+\n?)*)/.exec(messages)?.[1]!.split("\n") ?? [];
  const named = (verbs: string) =>
    lines.flatMap((line) => {
      const [, subject, pods] = new RegExp(`^ +(?:${verbs}) (.*?)(?:, which \\w+ (.*))?$`).exec(line) ?? [];
      if (pods) return pods.split(", ");
      const [what, nodes] = subject?.split(" on ") ?? [];
      return nodes?.split(", ").map((node) => `${what} on ${node}`) ?? [];
    });
  return {
    will: named("restarts|drains|evicts from|removes|stops"),
    may: named("may restart"),
    controllers: lines.some((line) => line.includes("loses its lease")),
  };
}

/** Both are empty where the summary was exact. */
export function surprises(
  before: Running[],
  after: Running[],
  { will, may, controllers }: ReturnType<typeof promised>,
) {
  const gone = before.filter(({ id, ending }) => !ending && !after.some((each) => each.id === id));
  const inPlace = ({ pod }: Running) => pod !== undefined && after.some((each) => each.pod === pod);
  // kube-vip exits by design whenever a busy machine makes it miss its lease.
  const isExcused = (each: Running) => inPlace(each) && (controllers || each.names[0]!.startsWith("kube-vip "));
  return {
    unannounced: gone
      .filter((each) => !each.names.some((name) => [...will, ...may].includes(name)) && !isExcused(each))
      .map(({ names }) => names.join(" ")),
    untouched: will.filter((name) => !gone.some(({ names }) => names.includes(name))),
  };
}
