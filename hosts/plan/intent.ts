import type { Run } from "../steps/run";
import type { Facts, HostFacts } from "../survey/facts";
import { driftOf } from "./cost";

export const UNSURVEYED: Run = { revision: "0", hold: "unsurveyed" };
export const SPENT: Run = { revision: "0", hold: "spent" };

/** Why a step runs, as the first word of its revision. States and records hold these spellings. */
export const INTENTS = [
  // These only make the step run.
  "new", // It has no record.
  "mend", // What it left has drifted.
  "upgrade", // The control plane gets another Kubernetes.
  "renewed", // The kubeconfig is fetched after a renewal.
  // A script does these only when its revision asks, which it tests with `intent_is`.
  "init", // kubeadm init.
  "join", // kubeadm join, with a token for it.
  "join-again", // The same, after what an unfinished join left has been removed.
  "leave", // The node is drained, removed and reset.
  "register", // kubelet restarts, to make its Node again.
  "renew", // The certificates are renewed.
  "stage", // An upgrade's binaries and images are fetched.
  "snapshot", // etcd is saved.
  "clear", // Helm's records of a killed run are deleted.
  "adopt", // The issuer's key is read from the cluster.
] as const;

/** `about` stands between the two, for whoever reads the revision again. */
export function fresh(intent: (typeof INTENTS)[number], nonce: string, about: readonly string[] = []): Run {
  return { revision: [intent, ...about, nonce].join("-") };
}

/** The recorded revision while the host is as the step left it: drift gives a diff, and the run after the repair none. */
export function recordedRun(host: HostFacts | undefined, step: string, nonce: string): Run {
  if (!host) return UNSURVEYED;
  const record = host.records[step];
  if (!record) return fresh("new", nonce);
  return driftOf(host, step).length > 0 ? fresh("mend", nonce) : { revision: record.revision };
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
