import { isReserved } from "../config/nodes/scheduling";
import { CONTROL_PLANE_ROLE } from "../config/placement";
import type { Site, SiteNode, Taint } from "../config/site";
import { isControlPlane, memberNodes } from "../config/topology";

const CONTROL_PLANE_TAINT: Taint = { key: CONTROL_PLANE_ROLE, effect: "NoSchedule" };

export function nodeTaints(site: Site, node: SiteNode): Taint[] {
  const reserved = isControlPlane(node) && isReserved(node, memberNodes(site));
  const own = node.taints.filter(
    ({ key, effect }) => !reserved || key !== CONTROL_PLANE_TAINT.key || effect !== CONTROL_PLANE_TAINT.effect,
  );
  return [...(reserved ? [CONTROL_PLANE_TAINT] : []), ...own];
}

export function nodeLabels(node: SiteNode): Record<string, string> {
  return {
    ...(isControlPlane(node) ? {} : { "node-role.kubernetes.io/worker": "" }),
    ...(node.gpu ? { "gpuplane.io/gpu-model": node.gpu.model } : {}),
    ...node.labels,
  };
}

/** As `kubectl taint` spells it. */
export function taintText(taint: { key: string; value?: string; effect: string }): string {
  return `${taint.key}${taint.value ? `=${taint.value}` : ""}:${taint.effect}`;
}
