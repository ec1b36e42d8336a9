import type { z } from "zod";
import { byName, sortKeys } from "../lib/collections";
import { descend, valueAt } from "../lib/merge";
import { resolveApps } from "./apps";
import { settingsOf } from "./changes/edits";
import { resolveLayers } from "./layer-settings";
import { resolveMirror } from "./mirror";
import { blanksOverGroups, expandGroups } from "./nodes/groups";
import { tooManyNodes } from "./nodes/limit";
import { originAt, relocate } from "./nodes/origin";
import { ConfigError, formatPath, problem, type Problem } from "./problems";
import { RULES } from "./rules";
import { type Draft, type Stack, stackSchema } from "./schema";
import { explain } from "./schema/explain";
import { salvage, withoutBlanks } from "./schema/walk";
import { SECRET_KEYS, TAKE_SECRETS } from "./secrets";
import { isSecure, takesSecret } from "./secure-values";
import type { Site, SiteNode } from "./site";
import { isLeaving } from "./topology";
import { minorOf } from "./versions";

function resolveNode({ hostKey, ssh, ...node }: Stack["nodes"][number], site: Stack["ssh"]): SiteNode {
  const endpoint = { address: ssh.address ?? node.address, port: ssh.port ?? site.port, user: ssh.user ?? site.user };
  return { ...node, labels: sortKeys(node.labels), ssh: { ...endpoint, ...(hostKey && { hostKey }) } };
}

export function resolveSsh({ user, bastion, knownHostsFile, acceptNewHostKeys }: Stack["ssh"]): Site["ssh"] {
  return {
    ...(bastion && { bastion: { ...bastion, user: bastion.user ?? user } }),
    ...(knownHostsFile && { knownHostsFile }),
    acceptNewHostKeys,
  };
}

function resolveCluster(cluster: Stack["cluster"], nodes: readonly SiteNode[]): Site["cluster"] {
  const batch = cluster.maxUnavailable;
  const workers = nodes.filter((node) => node.role === "worker" && node.state === "present").length;
  const maxUnavailable = typeof batch === "number" ? batch : Math.floor((parseInt(batch, 10) * workers) / 100);
  return { ...cluster, maxUnavailable: Math.max(1, maxUnavailable) };
}

/** Fills in the defaults that depend on other keys. */
function resolveSite(stack: Stack): Site {
  const nodes = stack.nodes.map((node) => resolveNode(node, stack.ssh)).sort(byName);
  const { kubernetes, crictl = `v${minorOf(kubernetes)}.0` } = stack.versions;
  return {
    cluster: resolveCluster(stack.cluster, nodes),
    network: { ...stack.network, extraHosts: sortKeys(stack.network.extraHosts) },
    ssh: resolveSsh(stack.ssh),
    nodes: nodes.filter((node) => node.state === "present"),
    offlineNodes: nodes.filter((node) => node.state === "offline"),
    leavingNodes: nodes.filter(isLeaving),
    os: { ...stack.os, sysctls: sortKeys(stack.os.sysctls) },
    containerd: stack.containerd,
    mirror: resolveMirror(stack),
    registries: stack.registries.toSorted(byName),
    versions: { ...stack.versions, crictl },
    checks: stack.checks,
    backup: stack.backup,
    verify: stack.verify,
    apps: resolveApps(stack),
    settings: settingsOf(stack),
    ...resolveLayers(stack),
  };
}

function withoutSecrets(raw: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(raw).filter(([key]) => !Object.hasOwn(SECRET_KEYS, key)));
}

const MISPLACED_SECRET = `an encrypted value here would be decrypted and shown in previews. Write it in the clear, or remove it. ${TAKE_SECRETS}`;

/** `secure:` values outside the secret keys. An unknown top-level key is reported as that instead. */
export function misplacedSecrets(raw: Record<string, unknown>): Problem[] {
  const known = Object.entries(raw).filter(([key]) => Object.hasOwn(stackSchema.shape, key));
  return [...descend(Object.fromEntries(known))]
    .filter(([path, value]) => isSecure(value) && !takesSecret(path))
    .map(([path]) => problem(path, undefined, MISPLACED_SECRET));
}

function explainAll(error: z.ZodError | undefined, input: unknown): Problem[] {
  return (error?.issues ?? []).flatMap((issue) => explain(issue, input));
}

/** A test for problems that are neither at nor under the path of any of `causes`. */
function notCausedBy(causes: readonly Problem[]): (each: Problem) => boolean {
  const paths = new Set(causes.map(({ path }) => formatPath(path)));
  return ({ path }) => !path.some((_, depth) => paths.has(formatPath(path.slice(0, depth + 1))));
}

/**
 * `raw` holds the stack's keys without their `gpuplane:` prefix. Throws a `ConfigError` with every problem, those
 * `known` from reading the file included.
 */
export function parseSite(raw: Record<string, unknown>, known: readonly Problem[] = []): Site {
  const excess = tooManyNodes(raw);
  if (excess) throw new ConfigError([excess]);

  const input = withoutBlanks(stackSchema, withoutSecrets(raw));
  const written = stackSchema.safeParse(input);
  const { flattened, origins, problems: ofGroups } = expandGroups(input);
  const parsed = flattened === input ? written : stackSchema.safeParse(flattened);
  const draft = parsed.data ?? (salvage(stackSchema, flattened) as Draft);

  // One mistake makes one problem: the earliest stage that sees it knows its cause best.
  const secrets = misplacedSecrets(raw);
  const causes = [...known.filter((each) => each.found !== undefined), ...secrets];
  const misspelt = [...explainAll(written.error, input), ...ofGroups, ...blanksOverGroups(raw)];
  // What a member still lacks, or has wrong, once its keys lie over its group's.
  const isMember = ({ path }: Problem): boolean =>
    originAt(origins, path) !== undefined && valueAt(flattened, path.slice(0, 2)) !== undefined;
  const ofMembers = relocate(origins, explainAll(parsed.error, flattened).filter(isMember));
  const malformed = [...misspelt, ...ofMembers.filter(notCausedBy(misspelt))];
  const isNew = notCausedBy(malformed);
  const judged = RULES.flatMap((rule) => [...rule(draft, flattened, origins)]);
  const conflicts = relocate(origins, judged).filter((each) => each.found !== undefined || isNew(each));

  const problems = [...known, ...secrets, ...[...malformed, ...conflicts].filter(notCausedBy(causes))];
  if (!parsed.success || problems.length > 0) throw new ConfigError(problems);
  return resolveSite(parsed.data);
}
