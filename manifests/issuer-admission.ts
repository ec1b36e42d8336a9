import { PLAIN_NAME, type SiteNames } from "../config/apps/ownership";
import { CA_ISSUER, CA_SECRET } from "../config/issuer";
import { cel, denyingPolicy, named, noneIn, writesOf } from "./admission";
import type { KubernetesObject } from "./object";

export const ISSUER_POLICY = "gpuplane-site-names";

const GROUP = "cert-manager.io";

/** The policy serves two kinds, so it has no one schema to be checked against. */
const SPEC = "dyn(object).spec";

export const ASKS_OUR_ISSUER = [
  `${SPEC}.issuerRef.name == ${cel(CA_ISSUER)}`,
  `${SPEC}.issuerRef.?kind.orValue("").lowerAscii() == "clusterissuer"`,
  `${SPEC}.issuerRef.?group.orValue("").lowerAscii() in ["", ${cel(GROUP)}]`,
].join(" && ");

/** Each could carry a name past the other rules. With the value that means it is not set. */
const UNSIGNED_FIELDS = { isCA: false, literalSubject: "", uris: [], emailAddresses: [], otherNames: [] };

/** Keeps the site's CA to the site's names. The root has no name constraints, since adding them takes a new root. */
export function issuerAdmission({ domains, ranges }: SiteNames): KubernetesObject[] {
  const inDomains = `n.matches(${cel(PLAIN_NAME)}) && ${cel(domains)}.exists(d, n == d || n.endsWith("." + d))`;
  const inRanges = `isIP(a) && ${cel(ranges)}.exists(r, cidr(r).containsIP(string(a)))`;
  const fields = Object.entries(UNSIGNED_FIELDS).map(
    ([field, unset]) => `(${SPEC}.?${field}.orValue(${cel(unset)}) == ${cel(unset)} ? [] : [${cel(field)}])`,
  );
  const orElse = "or use an Issuer of your own.";
  return denyingPolicy(ISSUER_POLICY, {
    matchConstraints: writesOf(GROUP, ["certificates", "certificaterequests"]),
    matchConditions: named({
      "asks-our-issuer": ASKS_OUR_ISSUER,
      "spec-is-new": `oldObject == null || ${SPEC} != dyn(oldObject).spec`,
    }),
    variables: named({
      // Old clients take a common name for a host's. One without a dot is a person's or a program's.
      common: `[${SPEC}.?commonName.orValue("")].filter(n, n.contains("."))`,
      names: `(${SPEC}.?dnsNames.orValue([]) + variables.common.filter(n, !isIP(n))).map(n, n.lowerAscii())`,
      addresses: `${SPEC}.?ipAddresses.orValue([]) + variables.common.filter(n, isIP(n))`,
      foreignNames: `variables.names.filter(n, !(${inDomains}))`,
      foreignAddresses: `variables.addresses.filter(a, !(${inRanges}))`,
      unsignedFields: fields.join(" + "),
    }),
    validations: [
      {
        // A request holds its names in a CSR, which CEL cannot read. Whoever runs in that namespace has the CA's key.
        expression: `request.kind.kind == "Certificate" || request.userInfo.username.startsWith(${cel(`system:serviceaccount:${CA_SECRET.namespace}:`)})`,
        message: `${CA_ISSUER} takes CertificateRequests only from cert-manager. Make a Certificate, ${orElse}`,
      },
      noneIn(
        "foreignNames",
        `${CA_ISSUER} signs only names in or under ${domains.join(", ")}. Have the domain added to certManager.domains in the cluster's stack file, ${orElse}`,
      ),
      noneIn(
        "foreignAddresses",
        `${CA_ISSUER} signs only addresses in ${ranges.join(", ")}. Ask for a name, ${orElse}`,
      ),
      noneIn("unsignedFields", `${CA_ISSUER} signs only DNS names and addresses, and no CA. Remove this, ${orElse}`),
    ],
  });
}

/** A Certificate that an older policy, with fewer domains, refuses. */
export function issuerProbe({ domains }: SiteNames): KubernetesObject {
  const name = "gpuplane-probe";
  return {
    apiVersion: `${GROUP}/v1`,
    kind: "Certificate",
    metadata: { name },
    spec: { secretName: name, dnsNames: domains, issuerRef: { kind: "ClusterIssuer", name: CA_ISSUER } },
  };
}
