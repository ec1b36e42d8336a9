import type { Site } from "../../config/site";
import type { CertificateFacts, Facts, HostFacts } from "../survey/facts";
import { clusterOf, unhealthyMembers } from "./members";
import { upgradesControlPlane } from "./versions";

/** How long before a certificate is due for renewal the warnings begin. */
const NOTICE_DAYS = 30;
const AUTHORITY_DAYS = 365;

export function isAuthority({ name }: Pick<CertificateFacts, "name">): boolean {
  return /(^|-)ca$/.test(name);
}

/** kubelet renews its own, and kubeadm no authority's. */
function isRenewable(certificate: CertificateFacts): boolean {
  return !isAuthority(certificate) && certificate.name !== "kubelet-client";
}

function soonest(certificates: readonly CertificateFacts[]): CertificateFacts | undefined {
  return certificates.toSorted((a, b) => a.daysLeft - b.daysLeft)[0];
}

export interface CertificateConcern {
  readonly kind: "expired" | "renewable" | "authority";
  readonly found: string;
  readonly remedy: string;
}

/** The soonest of each kind that a host's administrator must hear of. */
export function certificateConcerns(
  { cluster }: Site,
  certificates: readonly CertificateFacts[],
): CertificateConcern[] {
  const concern = (
    kind: CertificateConcern["kind"],
    applies: (each: CertificateFacts) => boolean,
    remedy: string,
  ): CertificateConcern[] => {
    const first = soonest(certificates.filter(applies));
    if (!first) return [];
    const days = Math.floor(Math.abs(first.daysLeft));
    const found = `the certificate ${first.name} ${first.daysLeft > 0 ? `expires in ${days} days` : `expired ${days} days ago`}`;
    return [{ kind, found, remedy }];
  };
  const expired = concern(
    "expired",
    (each) => !isAuthority(each) && each.daysLeft <= 0,
    "Check the host's clock, then run `gpuplane certs renew`.",
  );
  if (expired.length > 0) return expired;
  const { renewBeforeDays, certificateDays } = cluster;
  const noticeDays = renewBeforeDays + Math.min(NOTICE_DAYS, (certificateDays - renewBeforeDays) / 2);
  return [
    ...concern(
      "renewable",
      (each) => isRenewable(each) && each.daysLeft < noticeDays,
      `The host's timer renews it in its last ${renewBeforeDays} days; if not, see \`journalctl --unit gpuplane-renew\` there. ` +
        "`gpuplane certs renew` does so at any time.",
    ),
    ...concern(
      "authority",
      (each) => isAuthority(each) && each.daysLeft < AUTHORITY_DAYS,
      "Rotate it as Kubernetes' documentation describes; gpuplane renews no authority of kubeadm's.",
    ),
  ];
}

export function isDueForRenewal(site: Site, host: HostFacts): boolean {
  return host.certificates.some((each) => isRenewable(each) && each.daysLeft < site.cluster.renewBeforeDays);
}

/** A renewal restarts the node's etcd, so it waits until the others are healthy. An upgrade renews by itself. */
export function renews(site: Site, facts: Facts, host: HostFacts): boolean {
  const cluster = clusterOf(facts);
  if (!cluster || unhealthyMembers(site, cluster).length > 0) return false;
  return isDueForRenewal(site, host) && !upgradesControlPlane(site, host);
}
