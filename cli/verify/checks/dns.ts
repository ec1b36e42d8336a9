import { isIP } from "node:net";
import { mirrorHost } from "../../../config/mirror";
import type { Site } from "../../../config/site";
import { few, spread } from "../../../lib/lists";
import { type Answer, complaint } from "../../diagnosis/access/hosts";
import { REAPPLY } from "../../diagnosis/causes/problem";
import { named } from "../../diagnosis/observe/objects";
import { type Check, type Context, failed, type Outcome, passed } from "../check";
import { someWebServers } from "../pods";

/** Under a reserved domain, so that it exists nowhere, and yet is asked of an upstream server. */
const OUTSIDE_NAME = "gpuplane-verify.example.com";
/** A resolver first repeats a question after 2.5 s. */
const PROMPT_SECONDS = 2;
const SETTLE_SECONDS = 10;
const MOST_ASKERS = 24;

const LOOK_UP = 'cut -d " " -f 1 /proc/uptime; nslookup -type=a "$0." 2>&1; cut -d " " -f 1 /proc/uptime';

export interface Lookup {
  readonly node: string;
  readonly addresses: readonly string[];
  /** How the server said no. Absent, with no addresses, when it said nothing. */
  readonly refusal?: string;
  readonly seconds: number;
  readonly said: string;
}

export function parseLookup(node: string, answer: Answer): Lookup {
  const lines = answer.out.trim().split("\n");
  return {
    node,
    addresses: answer.out.match(/(?<=^Name:.*\nAddress: )\S+/gm) ?? [],
    refusal: /can't find .*: (.+)/i.exec(answer.out)?.[1] ?? (/^Server:/m.test(answer.out) ? "no address" : undefined),
    seconds: Number(lines.at(-1)) - Number(lines[0]),
    said: complaint({ ...answer, out: lines.slice(1, -1).join("\n") }),
  };
}

function judge(lookups: readonly Lookup[], faultOf: (lookup: Lookup) => string | undefined, good: string): Outcome {
  const bad = lookups.filter(faultOf);
  const nodes = bad.map(({ node }) => node);
  if (!bad[0]) return passed(good);
  const remedy =
    bad[0].addresses.length > 0 || bad[0].refusal
      ? REAPPLY
      : "Check CoreDNS's pods, and that this node's pods reach them.";
  return failed(
    `from ${few(nodes)}: ${faultOf(bad[0]) ?? ""}`,
    remedy,
    bad.length < lookups.length ? nodes : undefined,
  );
}

/** Without `address`, any will do. */
export function judgeResolves(lookups: readonly Lookup[], name: string, address: string | undefined): Outcome {
  const faultOf = ({ addresses, refusal, said }: Lookup): string | undefined => {
    if (addresses.length === 0) return `${name} does not resolve: ${refusal ?? said}`;
    return !address || addresses.includes(address) ? undefined : `${name} is ${addresses.join(", ")}, not ${address}`;
  };
  return judge(
    lookups,
    faultOf,
    `${name} is ${address ?? lookups[0]?.addresses[0] ?? ""} from ${lookups.length} nodes`,
  );
}

export function judgeOutside(lookups: readonly Lookup[]): Outcome {
  const faultOf = ({ addresses, refusal, seconds, said }: Lookup): string | undefined => {
    if (addresses.length > 0) return `${OUTSIDE_NAME}, which does not exist, resolves to ${addresses.join(", ")}`;
    if (!refusal) return `an outside name gets no answer: ${said}`;
    return seconds < PROMPT_SECONDS ? undefined : `an outside name takes ${seconds.toFixed(1)} s to fail`;
  };
  const slowest = Math.max(...lookups.map(({ seconds }) => seconds));
  return judge(lookups, faultOf, `an outside name gets ${lookups[0]?.refusal ?? ""} within ${slowest.toFixed(2)} s`);
}

async function lookUp(context: Context, name: string, judgeAll: (lookups: Lookup[]) => Outcome): Promise<Outcome> {
  const servers = await someWebServers(context);
  const pods = spread(servers, MOST_ASKERS);
  let attempts = 0;
  const attempt = async (): Promise<Outcome> => {
    // A slow failure would come quickly from CoreDNS's cache the second time, so each node and attempt has its own name.
    const nameFor = (pod: string): string =>
      name === OUTSIDE_NAME ? `${pod}-${attempts}.${context.testbed.run}.${name}` : name;
    attempts++;
    const answers = await context.testbed.exec(
      pods.map(({ pod }) => ({ pod, command: ["sh", "-c", LOOK_UP, nameFor(pod)] })),
    );
    return judgeAll(answers.map((answer, index) => parseLookup(pods[index]?.node ?? "", answer)));
  };
  const outcome = await context.testbed.until(attempt, ({ status }) => status === "passed", SETTLE_SECONDS);
  const sample = pods.length < servers.length ? ` (a sample: ${pods.length} of ${servers.length} nodes)` : "";
  return { ...outcome, detail: outcome.detail + sample };
}

export function dnsChecks(site: Site): Check[] {
  const service = `kubernetes.default.svc.${site.cluster.dnsDomain}`;
  const mirror = mirrorHost(site.mirror) ?? "";
  const suspects = ["coredns", "corefile", "pod-network", "cilium"] as const;
  const serviceAddress = ({ snapshot }: Context): string | undefined =>
    named(snapshot.cluster?.services, "default/kubernetes")?.spec?.clusterIP;
  const checks: Check[] = [
    {
      id: "dns-service",
      suspects,
      run: (context) => lookUp(context, service, (all) => judgeResolves(all, service, serviceAddress(context))),
    },
    {
      id: "dns-mirror",
      suspects,
      run: (context) => lookUp(context, mirror, (all) => judgeResolves(all, mirror, site.mirror.address)),
    },
    { id: "dns-outside", suspects, run: (context) => lookUp(context, OUTSIDE_NAME, judgeOutside) },
  ];
  return checks.filter(({ id }) => id !== "dns-mirror" || (mirror !== "" && !isIP(mirror)));
}
