import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { isAuthority } from "../plan/certificates";
import { belongsTo, busyHosts, clusterIdOf, foreignHost, refusal, refuseIfAny, unreachedHosts } from "./refusal";
import { onEach, recoveryStep, type Remote } from "./remote";
import { type Hosts, type RecoveryFacts, surveyHosts } from "./survey";

/** kubelet renews its own certificate before the last 36 days of its year, so one within this has failed to. */
export const SOON_DAYS = 30;

export interface RenewalPlan {
  /** Control planes with an expired certificate. None of them may be able to serve until the others are renewed too. */
  readonly expired: readonly SiteNode[];
  readonly valid: readonly SiteNode[];
  readonly workers: readonly SiteNode[];
}

export function expiringWithin({ certificates }: RecoveryFacts, days: number): string[] {
  return certificates.flatMap(({ name, daysLeft }) => (daysLeft <= days ? [name] : []));
}

export function kubeletIsDue({ certificates }: RecoveryFacts): boolean {
  return !certificates.some(({ name, daysLeft }) => name === "kubelet-client" && daysLeft > SOON_DAYS);
}

export function planRenewal(site: Site, hosts: Hosts): RenewalPlan {
  const clusterId = clusterIdOf(site, hosts.reached);
  const members = hosts.reached.filter((host) => host.membership === "member");
  const planes = members.filter((host) => isControlPlane(host.node));
  refuseIfAny([
    ...unreachedHosts(hosts, "To go on without it, set `state: offline`."),
    ...members.filter((host) => !belongsTo(site, clusterId, host)).map(foreignHost),
    ...busyHosts(members),
    ...planes.flatMap((host) =>
      expiringWithin(host, 0)
        .filter((name) => isAuthority({ name }))
        .map((name) =>
          refusal("renew-ca-expired", [host.node.name], {
            found: `the certificate authority ${name} has expired`,
            why: "Nothing that it signs is valid, and gpuplane does not replace a cluster's own authorities.",
            remedy:
              "Check the host's clock. Otherwise follow Kubernetes' guide to the manual rotation of CA certificates.",
          }),
        ),
    ),
  ]);
  if (planes.length === 0 || planes.some((host) => host.restoring !== undefined)) {
    refuseIfAny([
      refusal("renew-no-member", [], {
        found: planes.length === 0 ? "no control plane belongs to a cluster" : "a restore was interrupted",
        why: "Only a working control plane can sign certificates and be checked.",
        remedy: "Run `gpuplane restore`, which also gives the control planes new certificates.",
      }),
    ]);
  }
  const hasExpired = (host: RecoveryFacts): boolean => expiringWithin(host, 0).length > 0;
  return {
    expired: planes.filter(hasExpired).map(({ node }) => node),
    valid: planes.filter((host) => !hasExpired(host)).map(({ node }) => node),
    workers: members.filter((host) => !isControlPlane(host.node) && kubeletIsDue(host)).map(({ node }) => node),
  };
}

function act(remote: Remote, node: SiteNode, action: string, parameters?: Record<string, string>): Promise<string> {
  return remote.run(
    node,
    recoveryStep("renew", action, node, { API_ADDRESS: remote.site.cluster.apiAddress, ...parameters }),
  );
}

/** The worker's key stays on the worker, and the CA's on the control plane. */
export async function renewKubelet(remote: Remote, worker: SiteNode, signer: SiteNode): Promise<void> {
  const request = await act(remote, worker, "renew_request");
  const certificate = await act(remote, signer, "renew_sign", { WORKER: worker.name, REQUEST: request });
  await act(remote, worker, "renew_kubelet", { CERTIFICATE: certificate });
}

export async function renewCertificates(remote: Remote): Promise<RenewalPlan> {
  const plan = planRenewal(remote.site, await surveyHosts(remote, remote.site.nodes));
  for (const node of plan.expired) await act(remote, node, "renew_expired");
  await onEach(plan.expired, (node) => act(remote, node, "renew_await"));
  for (const node of plan.valid) await act(remote, node, "renew_valid");
  const [signer] = [...plan.valid, ...plan.expired];
  if (signer) for (const worker of plan.workers) await renewKubelet(remote, worker, signer);
  return plan;
}
