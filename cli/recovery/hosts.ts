import { listedNodes } from "../../config/topology";
import { formatFindings } from "../../hosts/checks/format";
import { expiringWithin, renewCertificates, SOON_DAYS } from "../../hosts/recovery/renew";
import { planReset, resetHosts } from "../../hosts/recovery/reset";
import { type HostState, surveyHosts } from "../../hosts/recovery/survey";
import { columns } from "../../lib/columns";
import type { StackOptions } from "../project";
import { confirm, type Confirmation, namesOf, openContext, say, timeText } from "./context";

function rowsOf(host: HostState): string[][] {
  const [expired, soon] = [expiringWithin(host, 0), expiringWithin(host, SOON_DAYS)];
  return Object.entries(host.expiries).map(([name, end]) => {
    const days = Math.floor((end.getTime() - host.now.getTime()) / 86_400_000);
    const left = expired.includes(name) ? "EXPIRED" : `${days} days${soon.includes(name) ? ", due" : ""}`;
    return [host.node.name, name, timeText(end), left];
  });
}

/** Fails if a certificate has expired or a host did not answer. */
export async function runCerts(flags: StackOptions & { json?: boolean }, renew: boolean): Promise<number> {
  const { site, remote } = await openContext(flags);
  if (renew) {
    const { expired, valid, workers } = await renewCertificates(remote);
    say(
      `Renewed ${namesOf([...expired, ...valid, ...workers])}. Run \`pulumi up\` to renew the stack's kubeconfig output.`,
    );
  }
  const { reached, unreached } = await surveyHosts(remote, site.nodes);
  const listed = reached.flatMap(({ node, expiries }) =>
    Object.entries(expiries).map(([name, expires]) => ({ node: node.name, name, expires })),
  );
  console.log(
    flags.json
      ? JSON.stringify(listed, null, 2)
      : columns([["NODE", "CERTIFICATE", "EXPIRES", "LEFT"], ...reached.flatMap(rowsOf)]),
  );
  if (unreached.length > 0) say(formatFindings(unreached.map(({ finding }) => finding)));
  return unreached.length > 0 || reached.some((host) => expiringWithin(host, 0).length > 0) ? 1 : 0;
}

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
