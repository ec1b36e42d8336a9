import { CA_ISSUER, CA_SECRET } from "../../../config/issuer";
import type { Secrets } from "../../../config/secrets";
import type { Site } from "../../../config/site";
import { clusterOf } from "../../plan/members";
import type { ClusterFacts, Facts } from "../../survey/facts";
import type { Finding } from "../finding";
import { refusal } from "./refusal";
import { expiryWarnings, parseCertificate } from "./supplied-ca";

function plain(fingerprint: string | undefined): string | undefined {
  return fingerprint?.replaceAll(":", "").toLowerCase();
}

function strangersCa({ caSecret, issuerSecret }: ClusterFacts): Finding[] {
  const found = [
    ...(caSecret && !caSecret.ours
      ? [`the Secret ${CA_SECRET.namespace}/${CA_SECRET.name} was not made by gpuplane`]
      : []),
    ...(issuerSecret !== undefined && issuerSecret !== CA_SECRET.name
      ? [
          `the ClusterIssuer ${CA_ISSUER} signs with ${issuerSecret ? `the Secret ${issuerSecret}` : "something else"}, which is not gpuplane's`,
        ]
      : []),
  ];
  return found.map((text) =>
    refusal("cluster-ca", [], {
      found: text,
      why: "Overwriting it could lose a signing key that clients trust.",
      remedy:
        "Save it and delete it from the cluster. To go on signing with it, supply it as the root or the intermediate.",
    }),
  );
}

function otherRoot(site: Site, trusted: string | undefined, stackRoot: string | undefined): Finding[] {
  const fingerprint = parseCertificate(trusted)?.fingerprint256;
  const accepted = [parseCertificate(stackRoot)?.fingerprint256, site.certManager.replaceRoot].map(plain);
  if (!fingerprint || accepted.includes(plain(fingerprint))) return [];
  return [
    refusal("cluster-ca", [], {
      found: `the cluster's issuer chains to the root ${fingerprint}, and this stack ${stackRoot ? "has another" : "does not have it"}`,
      why: "A new root would make every client reject the cluster's certificates.",
      remedy:
        "Supply that root: `pulumi config set --secret rootCaCertificate < root.crt` and " +
        "`pulumi config set --secret rootCaKey < root.key`. If it is lost or meant to go, set certManager.replaceRoot to its fingerprint.",
    }),
  ];
}

export function checkIssuer(site: Site, facts: Facts, secrets: Secrets, now: number): Finding[] {
  const cluster = site.certManager.enabled ? clusterOf(facts) : undefined;
  const stackRoot = secrets.rootCaCertificate ?? facts.stack?.rootCertificate;
  // Where the cluster cannot say which root its clients trust, it is the one that the stack made.
  const trusted = cluster?.caSecret?.ours
    ? cluster.caSecret.root
    : facts.stack?.hadCluster
      ? facts.stack.rootCertificate
      : undefined;
  return [
    ...(cluster ? strangersCa(cluster) : []),
    ...(facts.stack || stackRoot ? otherRoot(site, trusted, stackRoot) : []),
    ...expiryWarnings("the root CA", stackRoot, now),
    ...expiryWarnings("intermediateCaCertificate", secrets.intermediateCaCertificate, now),
  ];
}
