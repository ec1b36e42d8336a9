import { type Answer, complaint } from "../../diagnosis/access/hosts";
import { GPU_RESOURCE, gpusHeld, offered, sharesCards, slicesPerCard } from "../../diagnosis/causes/gpu";
import { knownRemedy } from "../../diagnosis/causes/remedies";
import { hasEnded } from "../../diagnosis/observe/objects";
import type { Snapshot } from "../../diagnosis/observe/snapshot";
import { failed, type Outcome, passed, skipped } from "../check";
import { type Started, stuckOutcome } from "../pods";

/** Enough for a CUDA context, which takes some hundreds of MiB, and for a few allocations. */
export const SLICE_MIB = 2048;

export const QUERY_CARD = ["nvidia-smi", "--query-gpu=uuid,name,memory.total", "--format=csv,noheader,nounits"];

export interface Card {
  readonly uuid: string;
  readonly name: string;
  readonly memoryMib: number;
}

/** HAMi's library prints lines of its own around the answer. */
export function cardsIn({ ok, out }: Answer): Card[] {
  const rows = ok ? [...out.matchAll(/^(GPU-\S+), (.+), (\S+)$/gm)] : [];
  return rows.map(([, uuid = "", name = "", memory]) => ({ uuid, name, memoryMib: Number(memory) }));
}

function broken(what: string, answer: Answer, remedy: string): Outcome {
  const said = complaint(answer);
  return failed(`${what}: ${said}`, knownRemedy(said) ?? remedy);
}

/** Cards that users hold are no fault, and prove nothing either. */
export function judgeStuckDevicePod(stuck: Started["stuck"]): Outcome {
  const why = stuck[0]?.why ?? "";
  const isBusy = /Insufficient (nvidia\.com|rdma)\/|CardInsufficient|Card\w+Exhausted|ExclusiveDevice/.test(why);
  return isBusy ? skipped(`no device is free: the test pod ${why}`) : stuckOutcome(stuck);
}

export function judgeSmi(answer: Answer): Outcome {
  const [card, ...more] = cardsIn(answer);
  if (!card)
    return broken(
      "nvidia-smi fails in a pod",
      answer,
      "Read the log of the node's nvidia-container-toolkit-daemonset pod.",
    );
  if (more.length === 0) return passed(`${card.name}, ${card.uuid}`);
  return failed(
    `a pod that asked for one GPU sees ${more.length + 1}`,
    "Check that the image does not set NVIDIA_VISIBLE_DEVICES.",
  );
}

export function judgeIsolation(listing: Answer): Outcome {
  if (!listing.ok) return broken("the pod's devices cannot be listed", listing, "Read `journalctl -u kubelet` there.");
  const cards = listing.out.match(/^nvidia\d+$/gm) ?? [];
  if (cards.length === 0) return passed("a container that was given no card sees none");
  return failed(
    `a container that was given no card sees ${cards.length}`,
    "Run `pulumi up`, with neither cdi.enabled: false nor an ACCEPT_NVIDIA_… variable in gpu.operator.values.",
  );
}

/** Of a pod that was given so many cards. */
export function judgeCompute(answer: Answer, cards: number): Outcome {
  const sums = [...answer.out.matchAll(/^correct (\d+) of (\d+) on (\S+)$/gm)];
  if (!answer.ok || sums.length === 0) {
    const remedy = /SYSTEM_NOT_READY/.test(answer.err)
      ? "Start nvidia-fabricmanager on the host."
      : "Run `gpuplane check` for the driver, and look for Xid errors in the host's `dmesg`.";
    return broken("the CUDA program fails", answer, remedy);
  }
  const remedy = "Look for Xid errors in the host's `dmesg`, and test the card.";
  const wrong = sums.flatMap(([, correct, all, card]) => (correct === all ? [] : [`${correct} of ${all} on ${card}`]));
  if (wrong.length > 0) return failed(`not all sums are right: ${wrong.join(", ")}`, remedy);
  if (sums.length !== cards) return failed(`CUDA finds ${sums.length} cards in a pod that was given ${cards}`, remedy);
  return passed(`a kernel added its numbers correctly on ${cards === 1 ? "one card" : `${cards} cards`}`);
}

export function judgeSharing(first: Card, second: Answer, computations: readonly Answer[]): Outcome {
  const [card] = cardsIn(second);
  if (!card) return judgeSmi(second);
  if (card.uuid !== first.uuid) {
    return failed(`the second pod asked for ${first.uuid} and got ${card.uuid}`, "Read the log of hami-scheduler.");
  }
  return (
    computations.map((each) => judgeCompute(each, 1)).find(({ status }) => status !== "passed") ??
    passed(`two pods computed on ${card.uuid}`)
  );
}

export function judgeLimit(card: Card, answer: Answer): Outcome {
  const remedy =
    "HAMi's library is not in force: check /usr/local/vgpu on the host, and that this HAMi supports the driver's CUDA version. " +
    "Until then, do not share this node's cards.";
  const [, taken, error] = /^took (\d+) then (.+)$/m.exec(answer.out) ?? [];
  if (!answer.ok || !taken) return broken("the CUDA program fails", answer, remedy);
  if (Number(taken) > SLICE_MIB) return failed(`a pod limited to ${SLICE_MIB} MiB took ${taken} MiB`, remedy);
  // Otherwise the refusal may come from a card that is simply full.
  if (card.memoryMib !== SLICE_MIB)
    return failed(`a pod limited to ${SLICE_MIB} MiB sees ${card.memoryMib} MiB`, remedy);
  if (Number(taken) > 0 && error === "CUDA_ERROR_OUT_OF_MEMORY")
    return passed(`refused after ${taken} of ${SLICE_MIB} MiB`);
  return failed(`a pod with ${SLICE_MIB} MiB got ${error ?? ""} after ${taken} MiB`, remedy);
}

/** Where HAMi's scheduler writes a pod's cards, each as `UUID,type,memory,cores:`. */
const ALLOCATED = "hami.io/vgpu-devices-allocated";

export interface FreeCards {
  readonly count: number;
  /** They keep a pod off the others. */
  readonly annotations?: Readonly<Record<string, string>>;
}

/** A node's healthy cards that no pod held when the run began, less the one that a test pod has taken since. */
export function otherFreeCards({ site, cluster }: Snapshot, node: string, takenUuid: string): FreeCards {
  const pods = cluster?.pods.filter((pod) => pod.spec?.nodeName === node && !hasEnded(pod)) ?? [];
  const healthy = Math.floor(offered(cluster, node, GPU_RESOURCE) / slicesPerCard(site, node));
  if (!sharesCards(site, node)) return { count: healthy - gpusHeld(pods) - 1 };
  const held = pods.flatMap(({ metadata }) => metadata.annotations?.[ALLOCATED]?.match(/GPU-[-\w]+/g) ?? []);
  const busy = [...new Set([...held, takenUuid])];
  return { count: healthy - busy.length, annotations: { "nvidia.com/nouse-gpuuuid": busy.join(",") } };
}
