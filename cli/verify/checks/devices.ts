import { nvidiaSettings } from "../../../config/chart-settings";
import type { Site, SiteNode } from "../../../config/site";
import { gpuNodes } from "../../../config/topology";
import { type Answer, complaint, scriptAt, unanswered } from "../../diagnosis/access/hosts";
import { GPU_RESOURCE, offered, rdmaNodes, rdmaResource, sharesCards } from "../../diagnosis/causes/gpu";
import { hostOf, isReady } from "../../diagnosis/observe/snapshot";
import { type Check, type Context, failed, NO_API, type Outcome, passed, skipped, Verdict } from "../check";
import type { TestPod } from "../manifests";
import { podName, startPods } from "../pods";
import * as gpu from "./gpu-judgements";
import { otherFreeCards } from "./gpu-judgements";

const SUSPECTS = [
  ...(["gpu-driver", "gpu-capacity", "device-plugin", "hami-scheduler", "libvgpu", "gpu-toolkit"] as const),
  ...(["pod-network", "node", "kubelet", "containerd"] as const),
];

async function execIn({ testbed }: Context, pod: string, ...command: string[]): Promise<Answer> {
  return (await testbed.exec([{ pod, command }]))[0] ?? unanswered("No answer.");
}

function cuda(...args: string[]): string[] {
  return ["python3", "-c", scriptAt(__dirname, "cuda.py"), ...args];
}

function requireOffer({ snapshot }: Context, node: string, resource: string): number {
  if (!snapshot.cluster) throw new Verdict(NO_API);
  if (!isReady(snapshot, node)) throw new Verdict(skipped("the node is not Ready"));
  const count = offered(snapshot.cluster, node, resource);
  if (count === 0) throw new Verdict(failed(`the node offers no ${resource}`));
  return count;
}

function requireDriver({ snapshot }: Context, node: string): void {
  if (hostOf(snapshot, node)?.devices.includes("nvidia") === false) {
    throw new Verdict(skipped("the host has no /dev/nvidiactl, so no program can use a GPU there"));
  }
}

async function start(context: Context, prefix: string, pod: Omit<TestPod, "name">): Promise<string> {
  const name = podName(context, prefix, pod.node);
  const { stuck } = await startPods(context.testbed, [{ name, ...pod }]);
  if (stuck.length > 0) throw new Verdict(gpu.judgeStuckDevicePod(stuck));
  return name;
}

function gpuLimits(site: Site, node: string, cards: number = 1): Record<string, number> {
  return { [GPU_RESOURCE]: cards, ...(sharesCards(site, node) && { "nvidia.com/gpumem": gpu.SLICE_MIB }) };
}

/** The pod goes again at once, since the node may have only one free card for the next. */
function gpuPod(context: Context, node: string): Promise<Outcome> {
  const { testbed, snapshot } = context;
  const { site } = snapshot;
  return testbed.once(`gpu-pod ${node}`, async () => {
    const count = requireOffer(context, node, GPU_RESOURCE);
    // Not Busybox: HAMi preloads a library into every GPU container, which needs a whole glibc.
    await testbed.deletePod(
      await start(context, "gpu", { node, image: site.verify.images.gpu, limits: gpuLimits(site, node) }),
    );
    return passed(`a pod was given one of ${count} ${sharesCards(site, node) ? "slices" : "cards"}, and started`);
  });
}

function cudaPod(context: Context, node: string): Promise<string> {
  const { site } = context.snapshot;
  return context.testbed.once(`cuda-pod ${node}`, async () => {
    requireDriver(context, node);
    await gpuPod(context, node);
    return start(context, "cuda", { node, image: site.verify.images.gpu, limits: gpuLimits(site, node) });
  });
}

function smi(context: Context, node: string): Promise<Answer> {
  return context.testbed.once(`smi ${node}`, async () =>
    execIn(context, await cudaPod(context, node), ...gpu.QUERY_CARD),
  );
}

/** The programs in one pod take turns, since they share its memory limit. */
function compute(context: Context, node: string): Promise<Answer> {
  return context.testbed.once(`compute ${node}`, async () =>
    execIn(context, await cudaPod(context, node), ...cuda("compute")),
  );
}

async function cardOf(context: Context, node: string): Promise<gpu.Card> {
  const answer = await smi(context, node);
  const [card] = gpu.cardsIn(answer);
  if (!card) throw new Verdict(skipped(`nvidia-smi names no card in the pod: ${complaint(answer)}`));
  return card;
}

/** The pod for the other cards goes again at once, since a user's job may be waiting for them. */
async function computeOnFreeCards(context: Context, node: string): Promise<Outcome> {
  const { testbed, snapshot } = context;
  const first = gpu.judgeCompute(await compute(context, node), 1);
  if (first.status !== "passed") return first;
  const { count, annotations } = otherFreeCards(snapshot, node, (await cardOf(context, node)).uuid);
  if (count < 1) return first;
  const [image, limits] = [snapshot.site.verify.images.gpu, gpuLimits(snapshot.site, node, count)];
  const pod = await start(context, "cards", { node, image, limits, annotations });
  const others = gpu.judgeCompute(await execIn(context, pod, ...cuda("compute")), count);
  await testbed.deletePod(pod);
  return others.status === "passed" ? passed(`${first.detail}, and on the ${count} more that no pod holds`) : others;
}

function fill(context: Context, node: string): Promise<Answer> {
  return context.testbed.once(`fill ${node}`, async () => {
    await compute(context, node);
    return execIn(context, await cudaPod(context, node), ...cuda("fill", String(gpu.SLICE_MIB)));
  });
}

async function sharing(context: Context, node: string): Promise<Outcome> {
  const { site } = context.snapshot;
  const card = await cardOf(context, node);
  const annotations = { "nvidia.com/use-gpuuuid": card.uuid };
  const second = await start(context, "sharer", {
    node,
    image: site.verify.images.gpu,
    limits: gpuLimits(site, node),
    annotations,
  });
  const computations = await Promise.all([compute(context, node), execIn(context, second, ...cuda("compute"))]);
  return gpu.judgeSharing(card, await execIn(context, second, ...gpu.QUERY_CARD), computations);
}

async function isolation(context: Context, node: string): Promise<Outcome> {
  requireDriver(context, node);
  requireOffer(context, node, GPU_RESOURCE);
  const image = context.snapshot.site.verify.images.busybox;
  const { runtimeClassName } = nvidiaSettings(context.snapshot.site.gpu.operator.values);
  const pod = await start(context, "cardless", { node, image, asksForAllCards: { runtimeClassName } });
  return gpu.judgeIsolation(await execIn(context, pod, "ls", "/dev"));
}

function gpuChecks(site: Site, { name: node, gpu: cards }: SiteNode): Check[] {
  const check = (id: Check["id"], run: Check["run"]): Check => ({ id, node, suspects: SUSPECTS, run });
  const limit = async (context: Context): Promise<Outcome> =>
    gpu.judgeLimit(await cardOf(context, node), await fill(context, node));
  return [
    check("gpu-pod", (context) => gpuPod(context, node)),
    check("nvidia-smi", async (context) => gpu.judgeSmi(await smi(context, node))),
    check("cuda", (context) => computeOnFreeCards(context, node)),
    check("gpu-isolation", (context) => isolation(context, node)),
    ...(sharesCards(site, node) && cards?.splitCount !== 1
      ? [check("hami-sharing", (context) => sharing(context, node))]
      : []),
    ...(sharesCards(site, node) ? [check("hami-memory-limit", limit)] : []),
  ];
}

async function rdma(context: Context, node: string): Promise<Outcome> {
  const { site } = context.snapshot;
  const resource = rdmaResource(site);
  const count = requireOffer(context, node, resource);
  const pod = await start(context, "rdma", { node, image: site.verify.images.busybox, limits: { [resource]: 1 } });
  const given = `a pod was given one of ${count} ${resource}`;
  if (!hostOf(context.snapshot, node)?.devices.includes("rdma"))
    return passed(`${given}; its device files were not checked, as the host shows none`);
  const { out } = await execIn(context, pod, "ls", "/dev/infiniband");
  if (!/uverbs/.test(out))
    return failed(`${given}, but has no /dev/infiniband/uverbs*`, "Read the log of the node's RDMA plugin pod.");
  if (hostOf(context.snapshot, node)?.devices.includes("rdma-port"))
    return passed(`${given}, and sees its device files`);
  return failed(
    `${given}, but no RDMA port of the host is active and has a GID`,
    "Read `rdma link` there, and check the cable, the switch and that the interface is up.",
  );
}

export function deviceChecks(site: Site): Check[] {
  const suspects = ["rdma-capacity", "rdma-plugin", "pod-network", "node", "kubelet"] as const;
  return [
    ...(site.gpu.enabled ? gpuNodes(site) : []).flatMap((node) => gpuChecks(site, node)),
    ...rdmaNodes(site).map(({ name: node }): Check => ({
      id: "rdma",
      node,
      suspects,
      run: (context) => rdma(context, node),
    })),
  ];
}
