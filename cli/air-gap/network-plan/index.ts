import type { Site } from "../../../config/site";
import { addresses, names, routes, switches } from "./addressing";
import { betweenNodes, inbound, outbound } from "./traffic";

export function networkPlan(site: Site): string {
  const sections = [addresses, switches, routes, inbound, outbound, betweenNodes, names];
  return [
    `# Network request for the cluster ${site.cluster.name}`,
    ...sections.flatMap((section) => section(site)),
  ].join("\n\n");
}
