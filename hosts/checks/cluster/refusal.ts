import type { Finding } from "../finding";
import type { CLUSTER_CHECKS } from "./catalog";

export function refusal(
  id: keyof typeof CLUSTER_CHECKS,
  nodes: readonly string[],
  text: Pick<Finding, "found" | "why" | "remedy">,
): Finding {
  return { id, severity: "refuse", nodes, ...text };
}
