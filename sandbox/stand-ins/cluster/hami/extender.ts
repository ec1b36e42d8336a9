import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { logError } from "../host/program";
import { Node } from "../kube/kinds";

const PORT = 8082;

interface Offer {
  readonly Nodes: { readonly items: readonly Node[] };
}

/** HAMi knows a node by the annotation that its plugin left, whichever plugin runs there now. */
export function filter({ Nodes: { items } }: Offer): Offer & { readonly FailedNodes: Record<string, string> } {
  const isRegistered = ({ metadata }: Node): boolean =>
    (metadata.annotations?.["hami.io/node-nvidia-register"] ?? "[]") !== "[]";
  const others = items.filter((node) => !isRegistered(node));
  return {
    Nodes: { items: items.filter(isRegistered) },
    FailedNodes: Object.fromEntries(others.map(({ metadata }) => [metadata.name, "node unregistered"])),
  };
}

/** For the kube-scheduler in the same pod. */
export function serveExtender(): void {
  createServer((request, response) => {
    json(request)
      .then((offer) => response.end(JSON.stringify(filter(offer as Offer))))
      .catch((error: unknown) => response.destroy(logError(error)));
  }).listen(PORT, "127.0.0.1");
}
