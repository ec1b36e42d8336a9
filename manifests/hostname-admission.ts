import { type HostnameOwners, wildcardSuffixes } from "../config/apps/ownership";
import { sha256 } from "../lib/digest";
import { cel, denyingPolicy, named, noneIn, writesOf } from "./admission";
import { GATEWAY } from "./gateway";
import type { KubernetesObject } from "./object";

const GROUP = "gateway.networking.k8s.io";

type Version = "object" | "oldObject";

export function parentsOf(version: Version): string {
  const spec = `dyn(${version}).spec`;
  return `(has(${spec}.parentRef) ? [${spec}.parentRef] : ${spec}.?parentRefs.orValue([]))`;
}

/** A listener without a name would take every name on its port. */
function namesOf(version: Version): string {
  const spec = `dyn(${version}).spec`;
  const listeners = `${spec}.?listeners.orValue([]).filter(l, !(l.protocol in ["TCP", "UDP"]))`;
  return `(${spec}.?hostnames.orValue([]) + ${listeners}.map(l, l.?hostname.orValue("*")))`;
}

const IS_SHARED = `p.name == ${cel(GATEWAY.name)} && p.?namespace.orValue(request.namespace) == ${cel(GATEWAY.namespace)}`;
/** A policy cannot look up which Gateway a ListenerSet is on, so each counts as on ours. */
const ATTACHES = `${parentsOf("object")}.exists(p, p.kind == "ListenerSet" || (p.kind == "Gateway" && ${IS_SHARED}))`;
const CHANGES = [namesOf, parentsOf].map((part) => `${part("object")} != ${part("oldObject")}`).join(" || ");

/** Only the policy with this very table gives this name out. */
function probeName(table: HostnameOwners): string {
  return `${sha256(JSON.stringify(table)).slice(0, 16)}.invalid`;
}

export const HOSTNAME_POLICY = "gpuplane-hostname-owners";

const FITTING = "variables.suffixes.filter(s, n.endsWith(s))";

/** Whether the request's namespace owns the name `n`, given `ownership`. It decides as `ownsHostname` does. */
export const OWNS_NAME = [
  "n in variables.owners ? request.namespace in variables.owners[n]",
  `size(${FITTING}) > 0 ? request.namespace in variables.owners["*" + ${FITTING}[0]]`,
  '(n == variables.home || n.endsWith("." + variables.home))',
].join(" : ");

/** A policy's variables. */
export function ownership(table: HostnameOwners): Record<string, string> {
  return {
    owners: cel({ ...table.owners, [probeName(table)]: [GATEWAY.namespace] }),
    suffixes: cel(wildcardSuffixes(table)),
    home: `request.namespace + ${cel(`.${table.domain}`)}`,
  };
}

/** Keeps each namespace to its own names on the shared Gateway. */
export function hostnameAdmission(table: HostnameOwners): KubernetesObject[] {
  return denyingPolicy(HOSTNAME_POLICY, {
    matchConstraints: writesOf(GROUP, ["httproutes", "grpcroutes", "listenersets"]),
    matchConditions: named({ "on-shared-gateway": ATTACHES, "claim-is-new": `oldObject == null || ${CHANGES}` }),
    variables: named({ ...ownership(table), foreignNames: `${namesOf("object")}.filter(n, !(${OWNS_NAME}))` }),
    validations: [
      noneIn(
        "foreignNames",
        `this namespace does not own the host name. Use NAMESPACE.${table.domain} or a name under it, or have \`NAME: NAMESPACE\` added to gateway.owners in the cluster's stack file.`,
      ),
    ],
  });
}

/** A route for the Gateway's namespace that every older policy refuses. The real ones' namespaces may not exist yet. */
export function hostnameProbe(table: HostnameOwners): KubernetesObject {
  return {
    apiVersion: `${GROUP}/v1`,
    kind: "HTTPRoute",
    metadata: { name: "gpuplane-probe" },
    spec: { parentRefs: [GATEWAY], hostnames: [probeName(table)] },
  };
}
