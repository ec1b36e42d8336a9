import { execOk } from "../commands";
import { type ClusterObject, whyNotReady } from "./readiness";

export function kubectl(args: readonly string[], stdin?: string): Promise<string> {
  return execOk(["kubectl", "--request-timeout=20s", ...args], { stdin });
}

/** What `kubectl get` finds for these arguments, provided that all of it is ready. */
export async function readyObjects(query: readonly string[]): Promise<ClusterObject[]> {
  const found = JSON.parse(await kubectl(["get", ...query, "--output=json"])) as ClusterObject & {
    items?: ClusterObject[];
  };
  const objects = found.items ?? [found];
  const problems = objects.flatMap((object) => {
    const reason = whyNotReady(object);
    return reason === undefined ? [] : [`${object.kind} ${object.metadata.name}: ${reason}`];
  });
  if (problems.length > 0) throw new Error(problems.join("; "));
  return objects;
}
