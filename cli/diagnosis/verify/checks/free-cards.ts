import { usesHami } from "../../../../config/topology";
import { GPU_RESOURCE, gpusHeld, offered, slicesPerCard } from "../../causes/gpu";
import { hasEnded } from "../../observe/objects";
import type { Snapshot } from "../../observe/snapshot";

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
  if (!usesHami(site)) return { count: healthy - gpusHeld(pods) - 1 };
  const held = pods.flatMap(({ metadata }) => metadata.annotations?.[ALLOCATED]?.match(/GPU-[-\w]+/g) ?? []);
  const busy = [...new Set([...held, takenUuid])];
  return { count: healthy - busy.length, annotations: { "nvidia.com/nouse-gpuuuid": busy.join(",") } };
}
