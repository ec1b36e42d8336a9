import { Client } from "../kube/client";
import { CRD } from "../kube/kinds";
import { KubeObject, kind } from "../kube/objects";

const GROUP = "gateway.networking.k8s.io";

/** A Gateway or a ListenerSet. */
export interface ListenerOwner extends KubeObject {
  readonly spec: {
    readonly listeners: readonly {
      readonly hostname?: string;
      readonly tls?: {
        readonly mode?: string;
        readonly certificateRefs?: readonly { readonly namespace?: string; readonly name: string }[];
      };
    }[];
  };
}

export const GATEWAY = kind<ListenerOwner>(`${GROUP}/v1`, "Gateway");
export const LISTENER_SET = kind<ListenerOwner>(`${GROUP}/v1`, "ListenerSet");

/** cert-manager looks for Gateway API's CRDs once, when it starts. */
export async function missingGatewayCrds(client: Client, plurals: readonly string[]): Promise<string[]> {
  const found = await Promise.all(plurals.map((plural) => client.get(CRD, { name: `${plural}.${GROUP}` })));
  return plurals.filter((_plural, index) => !found[index]);
}
