import type { Run } from "../steps/run";
import { scriptDigest, type Step } from "../steps/step";
import type { Facts, HostFacts } from "../survey/facts";
import { driftOf } from "./cost";

export const UNSURVEYED: Run = { revision: "0", hold: "unsurveyed" };
export const SPENT: Run = { revision: "0", hold: "spent" };

/** Why a step runs, as the first word of its revision. States and records hold these spellings. */
export const INTENTS = [
  // These only make the step run.
  "new", // It has no record.
  "mend", // What it left has drifted.
  "edit", // The host has had another script than this one.
  "upgrade", // The control plane gets another Kubernetes.
  "renewed", // The kubeconfig is fetched after a renewal.
  // A script does these only when its revision asks, which it tests with `intent_is`.
  "init", // kubeadm init.
  "join", // kubeadm join, with a token for it.
  "join-again", // The same, after what an unfinished join left has been removed.
  "leave", // The node is drained, removed and reset.
  "drain", // The node is drained first.
  "register", // kubelet restarts, to make its Node again.
  "renew", // The certificates are renewed.
  "stage", // An upgrade's binaries and images are fetched.
  "snapshot", // etcd is saved.
  "clear", // Helm's records of a killed run are deleted.
  "adopt", // A cluster, or its issuer's key, is taken over.
] as const;

/** `about` stands between the two, for whoever reads the revision again. */
export function fresh(intent: (typeof INTENTS)[number], nonce: string, about: readonly string[] = []): Run {
  return { revision: [intent, ...about, nonce].join("-") };
}

/** A record without a digest is from 0.1.0 or from a restore, and then the state has another script or revision. */
export function isOutdated(host: HostFacts, step: Step): boolean {
  const script = host.records[step.name]?.notes.script;
  return script !== undefined && script !== scriptDigest(step);
}

/**
 * The recorded revision while the host has what this very script leaves. Anything else gives a diff, whatever the state
 * remembers, and the run after that none.
 */
export function recordedRun(host: HostFacts | undefined, step: Step, nonce: string): Run {
  if (!host) return UNSURVEYED;
  const record = host.records[step.name];
  if (!record) return fresh("new", nonce);
  if (driftOf(host, step.name).length > 0) return fresh("mend", nonce);
  return isOutdated(host, step) ? fresh("edit", nonce) : { revision: record.revision };
}

/** For what lives in the cluster and has no record on a host: the stack's last revision, unless it is due. */
export function rememberedRun(facts: Facts, name: string, due: boolean, nonce: string): Run {
  if (!facts.stack) return UNSURVEYED;
  return due ? fresh("mend", nonce) : { revision: facts.stack.revisions[name] ?? "0" };
}

/** A step that most clusters seldom need exists only from its first use. It then stays, so that the next run deletes nothing. */
export function occasionalRun(facts: Facts, name: string, due: Run | undefined): Run | undefined {
  return due ?? (facts.stack?.revisions[name] ? SPENT : undefined);
}
