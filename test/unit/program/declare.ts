import { GpuCluster } from "../../../components/gpu-cluster";
import type { Secrets } from "../../../config/secrets";
import type { Site, SiteNode } from "../../../config/site";
import { hostOf } from "../../../hosts/plan/members";
import type { Facts } from "../../../hosts/survey/facts";
import type { UploadScripts } from "../../../hosts/upload-scripts";
import { bare, planOf, THEN } from "../../support/facts";
import { runProgram } from "../../support/pulumi";
import { labSite } from "../../support/sites";

export const LAB = labSite();

export const SECONDARY_NETWORK = { name: "roce", interface: "ens1f0", subnet: "10.50.0.0/24" };

interface Circumstances {
  facts?: Facts;
  secrets?: Secrets;
  nonce?: string;
  stagedImages?: string[];
  stdout?: Record<string, string>;
}

const delivered = new Map<string, string>();

/** A resource's inputs as text, with the attachments that they name. */
export const withAttachments = (inputs: unknown) =>
  JSON.stringify(inputs).replace(/[0-9a-f]{64}/g, (digest) => delivered.get(digest) ?? digest);

/** The resources of an `up`; a first one, unless facts are given. Whatever the case, all are behind the guard. */
export async function declare(
  site: Site,
  { facts = bare(site), secrets = {}, nonce = THEN, stagedImages, stdout }: Circumstances = {},
) {
  const accessTo = (node: SiteNode) => hostOf(facts, node.name)?.access ?? { target: node.ssh };
  const uploadScripts: UploadScripts = async (_, parts) =>
    parts.forEach(({ digest, text }) => delivered.set(digest, text));
  const plan = planOf(site, facts, nonce, stagedImages);
  const program = () => new GpuCluster("cluster", { site, plan, secrets, accessTo, uploadScripts });
  const { graph } = await runProgram(program, { stdout });
  expect(graph.unguarded()).toEqual([]);
  return graph;
}

export function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

export const firstUp = once(() => declare(LAB));
