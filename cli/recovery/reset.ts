import { listedNodes } from "../../config/topology";
import { planReset, resetHosts } from "../../hosts/recovery/reset";
import { surveyHosts } from "../../hosts/recovery/survey";
import type { StackOptions } from "../load";
import { namesOf, openContext, say } from "./context";
import { confirm, type Confirmation } from "./terminal";

export async function runReset(flags: StackOptions & Confirmation): Promise<void> {
  const { site, remote } = await openContext(flags);
  const nodes = planReset(site, await surveyHosts(remote, listedNodes(site)));
  if (nodes.length === 0)
    return console.log("No host that answered holds a node of this cluster. Nothing was changed.");
  const erased = new Set(nodes.map(({ name }) => name));
  const others = listedNodes(site).filter(({ name }) => !erased.has(name));
  say(`Kubernetes, its pods and etcd's data will be erased on ${namesOf(nodes)}. GPU drivers stay.`);
  if (others.length > 0)
    say(
      `Left as they are: ${others.map(({ name, state }) => `${name} (${state === "present" ? "blank" : state})`).join(", ")}`,
    );
  await confirm(site.cluster.name, flags);
  await resetHosts(remote, nodes);
  console.log(
    `Reset ${namesOf(nodes)}. To build again, use a new stack; to get the cluster back, \`gpuplane restore\`.`,
  );
}
