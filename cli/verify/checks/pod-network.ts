import type { Site } from "../../../config/site";
import { APPARMOR_RESTRICTION } from "../../../hosts/files/os";
import { few, spread } from "../../../lib/lists";
import { complaint } from "../../diagnosis/access/hosts";
import { type Check, type Context, failed, type Outcome, passed, skipped } from "../check";
import { WEB_PORT } from "../manifests";
import { type RunningPod, someWebServers, stuckOutcome, webServers } from "../pods";

/** Every pair on a small cluster. On a large one, each node and a few from all over the list, so from other racks too. */
const MOST_PEERS = 8;
const SETTLE_SECONDS = 15;

const FETCH_EACH = `for address; do (echo "$address $(wget -q -T 3 -O - "http://$address:${WEB_PORT}/" 2>&1)") & done; wait`;

export interface Path {
  readonly from: string;
  readonly to: string;
  readonly error?: string;
}

export function peersOf<T>(all: readonly T[], index: number): T[] {
  return spread([...all.slice(index + 1), ...all.slice(0, index)], MOST_PEERS);
}

export function judgePaths(paths: readonly Path[], podCidr: string): Outcome {
  const broken = paths.filter(({ error }) => error !== undefined);
  const [first] = broken;
  const nodes = new Set(paths.map(({ from }) => from)).size;
  const sample =
    paths.length < nodes * (nodes - 1) ? ` (a sample: each of ${nodes} nodes to ${MOST_PEERS} others)` : "";
  if (!first) return passed(`${paths.length} paths between pods on different nodes${sample}`);
  const common = [first.from, first.to].filter((node) => broken.every(({ from, to }) => from === node || to === node));
  const where = common.length === 1 ? `, all to or from ${common.join("")}` : "";
  return failed(
    `${broken.length} of ${paths.length} paths${sample} fail${where}; ${first.from} to ${first.to}: ${first.error ?? ""}`,
    `Look for a firewall or a FORWARD policy of DROP on ${common.join(" and ") || "the nodes"}, or a switch that drops ${podCidr}.`,
    common.length > 0 ? common : undefined,
  );
}

async function tryPaths({ testbed }: Context, pods: readonly RunningPod[]): Promise<Path[]> {
  const addresses = pods.map(({ address }) => address);
  const answers = await testbed.exec(
    pods.map(({ pod }, index) => ({ pod, command: ["sh", "-c", FETCH_EACH, "sh", ...peersOf(addresses, index)] })),
  );
  return answers.flatMap((answer, index) =>
    peersOf(pods, index).map(({ node, address }) => {
      const line = answer.out.split("\n").find((each) => each.startsWith(`${address} `));
      const said = line?.slice(address.length + 1) ?? complaint(answer);
      return { from: pods[index]?.node ?? "", to: node, error: said === testbed.run ? undefined : said };
    }),
  );
}

async function run(context: Context): Promise<Outcome> {
  const { site } = context.snapshot;
  const { running, stuck } = await webServers(context);
  if (stuck.length > 0) return stuckOutcome(stuck);
  const outcome = await context.testbed.until(
    async () => judgePaths(await tryPaths(context, running), site.cluster.podCidr),
    ({ status }) => status === "passed",
    SETTLE_SECONDS,
  );
  const tried = new Set(running.map(({ node }) => node));
  const left = site.nodes.map(({ name }) => name).filter((name) => !tried.has(name));
  if (outcome.status === "failed" || left.length === 0) return outcome;
  return { ...skipped(`${few(left)} is not Ready, and was left out`), nodes: left };
}

export function podNetworkChecks(site: Site): Check[] {
  const suspects = ["pod-network", "cilium", "node", "resolver", "kubelet", "containerd", "controllers"] as const;
  return site.nodes.length > 1 ? [{ id: "pod-network", suspects, run }] : [];
}

/** A child, and the pod's first process: AppArmor may label what `exec` starts differently. */
const SIGNAL = "sleep 30 >/dev/null 2>&1 & kill $! && kill -0 1";

async function signalEachOther(context: Context): Promise<Outcome> {
  const pods = await someWebServers(context);
  const answers = await context.testbed.exec(pods.map(({ pod }) => ({ pod, command: ["sh", "-c", SIGNAL] })));
  const first = answers.find(({ ok }) => !ok);
  if (!first) return passed(`processes in a pod signal each other on ${pods.length} nodes`);
  const nodes = pods.filter((_, index) => !answers[index]?.ok).map(({ node }) => node);
  return failed(
    `a process in a pod on ${few(nodes)} cannot signal another: ${complaint(first)}`,
    `Run \`pulumi up\`, which turns ${APPARMOR_RESTRICTION} off, and read \`journalctl -k -g apparmor\` there.`,
    nodes,
  );
}

export const SIGNALS_CHECK: Check = {
  id: "pod-signals",
  suspects: ["node", "kubelet", "containerd"],
  run: signalEachOther,
};
