import { isIP } from "node:net";
import { seconds } from "../kube/duration";
import { CertificateSpec } from "./kinds";
import { DEFAULT_DURATION } from "./signing";

/** Throws for a Certificate that cert-manager's webhook would deny although its CRD takes it. */
export function validateCertificate(spec: CertificateSpec): void {
  const { commonName = "", dnsNames = [], ipAddresses = [], duration = DEFAULT_DURATION, renewBefore } = spec;
  if (!spec.secretName || !spec.issuerRef?.name)
    throw new Error("spec.secretName and spec.issuerRef.name are required");
  if (!commonName && dnsNames.length + ipAddresses.length === 0) {
    throw new Error("at least one of commonName, dnsNames or ipAddresses must be set");
  }
  if (Buffer.byteLength(commonName) > 64) throw new Error("spec.commonName: must have at most 64 bytes");
  const malformed = ipAddresses.find((address) => !isIP(address));
  if (malformed !== undefined) throw new Error(`spec.ipAddresses: "${malformed}" is not an IP address`);
  if (seconds(duration) < 3600) throw new Error("spec.duration: must be at least 1h");
  if (renewBefore && (seconds(renewBefore) < 300 || seconds(renewBefore) >= seconds(duration))) {
    throw new Error("spec.renewBefore: must be at least 5m and less than the duration");
  }
}
