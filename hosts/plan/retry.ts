import { awaitApiStep } from "../steps/cluster";
import { parseCommandLine } from "../steps/run";
import type { Step } from "../steps/step";

const MOST_TRIES = 6;

/** How client-go, kubectl and etcd word an API that is away for a moment. */
const API_IS_AWAY =
  /connection (to the server \S+ was )?refused|connection reset|no route to host|i\/o timeout|client connection lost|\bEOF\b|TLS handshake timeout|Client\.Timeout|context deadline exceeded|etcdserver: (request timed out|leader changed|no leader)|server (is currently unable to handle|was unable to return a response)/i;

export interface Failure {
  readonly urn: string;
  readonly type: string;
  readonly failedOperation: string;
  /** The latest comes first. */
  readonly errors: readonly string[];
  readonly newInputs?: Readonly<Record<string, unknown>>;
}

/** A step that changes only the cluster, holds no grant for a single use, and has not itself waited in vain. */
function isRepeatable({ urn, errors: [error = ""], newInputs }: Failure): boolean {
  const revision = parseCommandLine(String(newInputs?.create))?.revision ?? "";
  const isOfHost = /:(Host|Departure)\$/.test(urn);
  return !isOfHost && /^(mend-)?[0-9a-f]+$/.test(revision) && error.includes("This command failed");
}

/** Helm could not record its failure either, and would refuse to go on from the record that it left. */
function staleRecords({ errors, failedOperation, newInputs }: Failure): Parameters<typeof awaitApiStep>[0] {
  // After these words the engine goes on with an upgrade, which needs the first record.
  const installsAgain = failedOperation === "create" && !errors.some((error) => error.includes("was created, but"));
  const which = installsAgain ? "version=1" : "status in (pending-upgrade,pending-rollback)";
  return { namespace: String(newInputs?.namespace), selector: `owner=helm,name=${String(newInputs?.name)},${which}` };
}

/** Nothing, where another try would be unsafe or in vain. */
export function stepBeforeRetry(failure: Failure): Step | undefined {
  const { type, errors, failedOperation } = failure;
  // The provider has decided that for the whole run.
  if (errors[0]?.includes("configured Kubernetes cluster is unreachable")) return undefined;
  if (errors.length >= MOST_TRIES || !API_IS_AWAY.test(errors[0] ?? "")) return undefined;
  if (type.endsWith(":Release") && failedOperation !== "delete") return awaitApiStep(staleRecords(failure));
  return type.startsWith("kubernetes:") || isRepeatable(failure) ? awaitApiStep() : undefined;
}
