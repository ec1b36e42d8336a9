import type { Overrides } from "../site";
import { layOver } from "./lay-over";

interface WithKubelet {
  readonly kubelet?: Overrides;
}

/** All that a site, or its draft, says of one node's kubelet. */
export function kubeletOverridesOf({ cluster }: { readonly cluster?: WithKubelet }, node: WithKubelet): Overrides {
  return layOver(cluster?.kubelet ?? {}, node.kubelet ?? {}) as Overrides;
}
