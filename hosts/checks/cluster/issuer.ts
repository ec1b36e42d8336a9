// A root is announced before it signs, and stays in the trust bundle until nothing chains to it.
import { CA_ISSUER, CA_SECRET } from "../../../config/issuer";
import type { Secrets } from "../../../config/secrets";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { fingerprintOf } from "../../../lib/pem";
import { clusterOf } from "../../plan/members";
import type { ClusterFacts, Facts } from "../../survey/facts";
import { refusal } from "./catalog";
import { expiryWarnings } from "./supplied-ca";

const REJECTED = "A new root would make every client reject the cluster's certificates.";

/** By fingerprint. A root that the stack has yet to make has none. */
interface Roots {
  readonly signing?: string;
  readonly trusted: readonly string[];
}

function signingRoot(site: Site, facts: Facts, secrets: Secrets): string | undefined {
  return secrets.rootCaCertificate ?? facts.stack?.madeRoots?.[site.certManager.root.current];
}

function wantedRoots(site: Site, facts: Facts, secrets: Secrets): Roots {
  const { next, previous } = site.certManager.root;
  const signing = signingRoot(site, facts, secrets);
  const made = [next, previous].map((generation) => (generation ? facts.stack?.madeRoots?.[generation] : undefined));
  const all = [signing, ...made, secrets.nextRootCaCertificate, secrets.previousRootCaCertificate];
  return { signing: fingerprintOf(signing), trusted: all.flatMap((pem) => fingerprintOf(pem) ?? []) };
}

/** What clients have been given. Where the cluster cannot say, the stack's state does. */
function publishedRoots(site: Site, facts: Facts, wanted: Roots): Roots {
  const cluster = site.certManager.enabled ? clusterOf(facts) : undefined;
  if (cluster?.caSecret?.ours) {
    return { signing: fingerprintOf(cluster.caSecret.root), trusted: cluster.trustedRoots ?? [] };
  }
  if (!facts.stack?.hadCluster) return { trusted: [] };
  const made = Object.values(facts.stack.madeRoots ?? {}).flatMap((pem) => fingerprintOf(pem) ?? []);
  // With no issuer nothing signs, and only a stack that would lose all its roots is in error.
  const trusted = facts.stack.trustedRoots ?? (made.some((root) => wanted.trusted.includes(root)) ? [] : made);
  return { signing: trusted[0], trusted };
}

function spelt(fingerprint: string): string {
  return fingerprint.toUpperCase().replace(/..(?!$)/g, "$&:");
}

function skippedPhase(published: Roots, wanted: Roots, replaceRoot: string | undefined): Finding[] {
  const { signing: old } = published;
  if (!old || old === wanted.signing || old === replaceRoot) return [];
  const announced = wanted.signing !== undefined && published.trusted.includes(wanted.signing);
  const kept = wanted.trusted.includes(old);
  const chains = `the cluster's issuer chains to the root ${spelt(old)}`;
  const announce = "announce the new root first, as certManager.root.next or the secret nextRootCaCertificate";
  if (announced && kept) return [];
  if (announced) {
    return [
      refusal("cluster-ca", [], {
        found: `${chains}, and this run would both switch roots and drop that one`,
        why: "The certificates that are in use chain to it until each has been issued anew.",
        remedy: "Keep it for now, as certManager.root.previous or the secret previousRootCaCertificate.",
      }),
    ];
  }
  if (kept) {
    return [
      refusal("cluster-ca", [], {
        found: `${chains}, and the root that would sign has never been in the trust bundle`,
        why: REJECTED,
        remedy: `Go on signing with the old root, and ${announce}. Switch once the clients have the output trustBundle.`,
      }),
    ];
  }
  return [
    refusal("cluster-ca", [], {
      found: `${chains}, and this stack ${wanted.signing ? "has another" : "does not have it"}`,
      why: REJECTED,
      remedy:
        "Supply that root: `pulumi config set --secret rootCaCertificate < root.crt` and " +
        `\`pulumi config set --secret rootCaKey < root.key\`. To rotate it, ${announce}. ` +
        "If it is lost, set certManager.replaceRoot to its fingerprint.",
    }),
  ];
}

function droppedInUse(site: Site, facts: Facts, published: Roots, wanted: Roots): Finding[] {
  const staying = [...wanted.trusted, published.signing, site.certManager.replaceRoot];
  return published.trusted
    .filter((root) => !staying.includes(root))
    .flatMap((root) => {
      const issued = clusterOf(facts)?.issued;
      const users = issued?.filter((each) => fingerprintOf(each.root) === root).map(({ secret }) => secret);
      if (users?.length === 0) return [];
      const use = users
        ? `these Secrets still chain to it: ${nameList(users)}`
        : "the API cannot say what still chains to it";
      return [
        refusal("cluster-ca", [], {
          found: `this run drops the root ${spelt(root)} from the trust bundle, and ${use}`,
          why: "Clients with the new bundle would reject those certificates.",
          remedy:
            "Keep it as certManager.root.previous or the secret previousRootCaCertificate until they are renewed, " +
            "or delete those Secrets so that cert-manager fills them anew. To drop it regardless, set certManager.replaceRoot to its fingerprint.",
        }),
      ];
    });
}

function wrongGenerations(site: Site, facts: Facts, secrets: Secrets, published: Roots): Finding[] {
  const { current, next, previous } = site.certManager.root;
  const signing = secrets.rootCaCertificate ? undefined : current;
  const faults = [
    ...Object.entries({ next, previous })
      .filter(([, generation]) => generation !== undefined && generation === signing)
      .map(([key]) => `certManager.root.${key} is ${current}, the root that signs`),
    ...(previous && previous !== signing && published.signing && facts.stack && !facts.stack?.madeRoots?.[previous]
      ? [`certManager.root.previous is ${previous}, a root that this stack does not hold`]
      : []),
  ];
  return faults.map((found) =>
    refusal("cluster-ca", [], {
      found,
      why: "The trust bundle would not hold the second root that you mean.",
      remedy:
        "Give `next` a new number, and `previous` the one that `current` had. Any other old root goes into the secret previousRootCaCertificate.",
    }),
  );
}

function checkRotation(site: Site, facts: Facts, secrets: Secrets): Finding[] {
  // A stack file alone does not tell which roots the stack has made.
  if (!facts.stack && !secrets.rootCaCertificate) return [];
  const wanted = wantedRoots(site, facts, secrets);
  const published = publishedRoots(site, facts, wanted);
  return [
    ...wrongGenerations(site, facts, secrets, published),
    ...skippedPhase(published, wanted, site.certManager.replaceRoot),
    ...(facts.stack ? droppedInUse(site, facts, published, wanted) : []),
  ];
}

/** An adoption takes the issuer over, and has judged its signer. */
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

export function checkIssuer(site: Site, facts: Facts, secrets: Secrets, now: number): Finding[] {
  const cluster = site.certManager.enabled ? clusterOf(facts) : undefined;
  return [
    ...(cluster ? strangersCa(facts.setup ? { ...cluster, issuerSecret: undefined } : cluster) : []),
    ...checkRotation(site, facts, secrets),
    ...expiryWarnings("the root CA", signingRoot(site, facts, secrets), now),
    ...expiryWarnings("intermediateCaCertificate", secrets.intermediateCaCertificate, now),
  ];
}
