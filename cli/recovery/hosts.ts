import { listedNodes } from "../../config/topology";
import { formatFindings } from "../../hosts/checks/format";
import { expiringWithin, renewCertificates, SOON_DAYS } from "../../hosts/recovery/renew";
import { planReset, resetHosts } from "../../hosts/recovery/reset";
import { type RecoveryFacts, surveyHosts } from "../../hosts/recovery/survey";
import { columns } from "../../lib/columns";
import type { StackOptions } from "../project";
import { confirm, type Confirmation, namesOf, openContext, say, timeText } from "./context";

function rowsOf({ node, certificates }: RecoveryFacts): string[][] {
  return certificates.map(({ name, expires, daysLeft }) => {
    const left = daysLeft <= 0 ? "EXPIRED" : `${Math.floor(daysLeft)} days${daysLeft <= SOON_DAYS ? ", due" : ""}`;
    return [node.name, name, timeText(new Date(expires)), left];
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
  const listed = reached.flatMap(({ node, certificates }) =>
    certificates.map(({ name, expires }) => ({ node: node.name, name, expires: new Date(expires) })),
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
