import { clusterStep } from "./cluster";
import { digestOf, type Step } from "./step";

/** The field at `path` of `object` must match `pattern` as a whole. */
export interface Status {
  /** `kind/name`, or `namespace:kind/name` outside the layer's namespace. */
  readonly object: string;
  readonly path: string;
  readonly pattern: string;
  /** Takes its place while some of the layer's pods are not waited for. */
  readonly partialPattern?: string;
}

export function condition(object: string, type: string, status: string = "True"): Status {
  return { object, path: `{.status.conditions[?(@.type=="${type}")].status}`, pattern: status };
}

export function established(crd: string): Status {
  return condition(`crd/${crd}`, "Established");
}

export function stateReady(object: string): Status {
  return { object, path: "{.status.state}", pattern: "ready" };
}

/** An operator's policy says `notReady` for as long as one node's pod is down or held back. */
export function policyReady(object: string): Status {
  return { ...stateReady(object), partialPattern: "ready|notReady" };
}

/** The condition holds for the object's present spec, not for the one before. */
export function currentCondition(object: string, type: string): Status {
  const field = (name: string): string => `{.status.conditions[?(@.type=="${type}")].${name}}`;
  // The script puts a group of its own around the pattern, which makes this one the second.
  const pattern = "([0-9]+) \\2 True";
  return { object, path: `{.metadata.generation} ${field("observedGeneration")} ${field("status")}`, pattern };
}

export function offers(node: string, resource: string): Status {
  const path = `{.status.allocatable.${resource.replaceAll(".", "\\.")}}`;
  return { object: `node/${node}`, path, pattern: "[1-9][0-9]*k?" };
}

export interface Readiness {
  /** Completes "waiting for …". */
  readonly what: string;
  /** Where to look for workloads, and for the cause of a failure. */
  readonly namespace: string;
  /** A release's or a workload's name, or `*` for all in the namespace. */
  readonly workloads?: string;
  readonly mayHaveNone?: boolean;
  /** Replaces this node's pods of the DaemonSets that are held back, once their templates carry the mark. */
  readonly canary?: { readonly node: string; readonly mark?: string };
  readonly statuses?: readonly Status[];
  /** An object that the API must accept in a dry run. */
  readonly admits?: object;
  /** Whatever was applied: when it changes, the wait runs again. */
  readonly applied?: unknown;
  /** On top of the time that every layer gets. */
  readonly extraSeconds?: number;
}

export function readyStep(
  name: string,
  readiness: Readiness,
  readySeconds: number,
  offlineOrLost: readonly string[] = [],
): Step {
  const { what, namespace, workloads = "", statuses = [], admits, applied = "", extraSeconds = 0 } = readiness;
  const seconds = readySeconds + extraSeconds;
  const parameters = {
    WHAT: what,
    NAMESPACE: namespace,
    WORKLOADS: workloads,
    MAY_HAVE_NONE: String(readiness.mayHaveNone ?? false),
    OFFLINE_OR_LOST: offlineOrLost,
    CANARY: readiness.canary?.node ?? "",
    CANARY_MARK: readiness.canary?.mark ?? "",
    STATUSES: statuses
      .filter(({ object }) => !offlineOrLost.some((node) => object === `node/${node}`))
      .map(({ object, path, pattern, partialPattern = pattern }) => [object, path, pattern, partialPattern].join("\t")),
    ADMITS: admits ? JSON.stringify(admits) : "",
    APPLIED: digestOf(applied),
    READY_SECONDS: seconds,
  };
  return clusterStep(name, "ready", parameters, seconds + 420);
}

export const DNS_READINESS: Readiness = { what: "CoreDNS", namespace: "kube-system", workloads: "coredns" };
