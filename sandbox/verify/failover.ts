import { execOk, poweroff } from "../commands";
import { kubectl } from "./kubectl";

export interface Lease {
  readonly holderIdentity: string;
  readonly leaseTransitions: number;
}

/** One process for the whole wait, so that the figure is the cluster's and not that of entering its network. */
const WRITE =
  "until kubectl --request-timeout=1s annotate namespace default --overwrite written=$RANDOM; " +
  "do ((SECONDS < 60)) || exit 1; sleep 0.2; done";

export async function vipLease(): Promise<Lease> {
  const lease = await kubectl(["get", "lease/plndr-cp-lock", "--namespace=kube-system", "--output=json"]);
  return (JSON.parse(lease) as { spec: Lease }).spec;
}

/** From a power cut of this host to the next write through the API's address. The host stays off. */
export async function secondsWithoutApi(holder: string): Promise<number> {
  const cut = performance.now();
  await poweroff(holder);
  await execOk(["bash", "-c", WRITE]);
  return (performance.now() - cut) / 1000;
}
