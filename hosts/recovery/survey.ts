import { z } from "zod";
import type { SiteNode } from "../../config/site";
import type { Finding } from "../../lib/finding";
import { runAsRoot } from "../ssh/session";
import { shellSource, withNeeds } from "../steps/step";
import type { Installation } from "../survey/facts";
import { Lines } from "../survey/lines";
import type { Remote } from "./remote";

/** What recovery needs to know of a host. Unlike a full survey, it never waits for the API. */
export interface HostState extends Pick<Installation, "standing" | "clusterId" | "prepared" | "busy" | "traces"> {
  readonly node: SiteNode;
  /** The notes of its membership record: the settings that it joined with. */
  readonly joinedWith: Readonly<Record<string, string>>;
  /** The cluster of a restore that has begun here and not ended. */
  readonly restoring?: string;
  /** A reset has begun here and not ended. */
  readonly cleaning: boolean;
  /** The version of its API server's manifest. */
  readonly kubernetes?: string;
  /** It has its membership record and all of a control plane's manifests. */
  readonly whole: boolean;
  readonly hasQuorum: boolean;
  /** By its own clock, as are the expiries. */
  readonly now: Date;
  readonly expiries: Readonly<Record<string, Date>>;
  readonly backups: readonly { readonly path: string; readonly size: number; readonly time: Date }[];
}

export interface Hosts {
  readonly reached: readonly HostState[];
  readonly unreached: readonly { readonly node: SiteNode; readonly finding: Finding }[];
}

function parseHostState(node: SiteNode, stdout: string): HostState {
  const lines = new Lines(stdout);
  const has = (label: string): boolean => lines.value(label) !== undefined;
  const date = (seconds: string | undefined): Date => new Date(Number(seconds) * 1000);
  return {
    node,
    standing: z.enum(["blank", "unfinished", "member", "leftovers"]).parse(lines.value("standing")),
    clusterId: lines.value("ca"),
    cleaning: has("cleaning"),
    prepared: has("prepared"),
    busy: has("busy"),
    traces: lines.values("trace"),
    joinedWith: Object.fromEntries(lines.all("note").map(([key = "", value = ""]) => [key, value])),
    restoring: lines.value("restoring"),
    kubernetes: lines.value("kubernetes"),
    whole: has("whole"),
    hasQuorum: has("quorum"),
    now: date(lines.value("now")),
    expiries: Object.fromEntries(lines.all("expiry").map(([name = "", seconds]) => [name, date(seconds)])),
    backups: lines.all("backup").map(([path = "", size, time]) => ({ path, size: Number(size), time: date(time) })),
  };
}

/** Read-only. Nodes that are offline or lost are never contacted. */
export async function surveyHosts({ site, secrets }: Remote, nodes: readonly SiteNode[]): Promise<Hosts> {
  const script = `${shellSource(withNeeds("recovery/survey"))}survey </dev/null`;
  const asked = nodes.filter(({ state }) => state === "present" || state === "absent");
  const answers = await Promise.all(
    asked.map(async (node) => ({ node, result: await runAsRoot(site, node, secrets, script, 120) })),
  );
  return {
    reached: answers.flatMap(({ node, result }) => (result.ok ? [parseHostState(node, result.stdout)] : [])),
    unreached: answers.flatMap(({ node, result }) => (result.ok ? [] : [{ node, finding: result.finding }])),
  };
}
