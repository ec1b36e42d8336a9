import { X509Certificate, createPrivateKey } from "node:crypto";
import { shimCertificates } from "../../../sandbox/stand-ins/cluster/cert-manager/gateway-shim";
import { signerOf } from "../../../sandbox/stand-ins/cluster/cert-manager/issuing";
import { KeyPair, issue } from "../../../sandbox/stand-ins/cluster/cert-manager/signing";
import { validateCertificate } from "../../../sandbox/stand-ins/cluster/cert-manager/validation";
import { LISTENER_SET } from "../../../sandbox/stand-ins/cluster/cert-manager/gateway-api";
import { secretData } from "../../../sandbox/stand-ins/cluster/kube/kinds";

const privateKey = { algorithm: "ECDSA" };
let root: KeyPair, intermediate: KeyPair, leaf: KeyPair;

beforeAll(async () => {
  root = await issue({ commonName: "root", isCA: true });
  intermediate = await issue({ commonName: "intermediate", isCA: true, privateKey }, root);
  leaf = await issue({ dnsNames: ["*.apps.test"], ipAddresses: ["192.0.2.200"], privateKey }, intermediate);
});

test("a certificate has its names and its key, and comes with the chain up to the root", () => {
  const certificate = new X509Certificate(leaf.cert);
  const signer = new X509Certificate(intermediate.cert);
  expect(certificate.subjectAltName).toBe("DNS:*.apps.test, IP Address:192.0.2.200");
  expect(certificate.checkPrivateKey(createPrivateKey(leaf.key))).toBe(true);
  expect(certificate.checkIssued(signer) && certificate.verify(signer.publicKey)).toBe(true);
  expect(leaf.cert.match(/BEGIN CERTIFICATE/g)).toHaveLength(2);
  expect(leaf.cert).toContain(signer.toString());
  expect(new X509Certificate(leaf.ca!).subject).toBe("CN=root");
});

test("a ClusterIssuer needs a CA and its key, in the cluster resource namespace", () => {
  const signer = (namespace: string, cert: string, key: string) =>
    signerOf(
      { metadata: { name: "ca" }, spec: { ca: { secretName: "ca" } } },
      [{ metadata: { name: "ca", namespace }, data: secretData({ "tls.crt": cert, "tls.key": key }) }],
      "cert-manager",
    );
  expect(signer("cert-manager", root.cert, root.key)).toHaveProperty("authority");
  expect(signer("default", root.cert, root.key)).toEqual({ problem: expect.stringContaining("not found") });
  expect(signer("cert-manager", leaf.cert, leaf.key)).toEqual({ problem: expect.stringContaining("not a CA") });
  expect(signer("cert-manager", root.cert, leaf.key)).toEqual({ problem: expect.stringContaining("does not match") });
});

test.each([
  [{ dnsNames: [] }, "at least one of"],
  [{ duration: "90d" }, "not a duration"],
  [{ duration: "24h", renewBefore: "24h" }, "renewBefore"],
  [{ ipAddresses: ["192.0.2"] }, "not an IP address"],
])("the webhook denies %j", (change, message) => {
  const spec = { secretName: "tls", issuerRef: { name: "ca" }, dnsNames: ["a.test"] };
  expect(() => validateCertificate(spec)).not.toThrow();
  expect(() => validateCertificate({ ...spec, ...change })).toThrow(message);
});

test("an annotated ListenerSet gets one Certificate per Secret", () => {
  const tls = { certificateRefs: [{ name: "tls" }] };
  const listeners = ["a.test", "b.test"].map((hostname) => ({
    name: hostname,
    hostname,
    port: 443,
    protocol: "HTTPS",
    tls,
  }));
  const certificates = (annotations: Record<string, string>) =>
    shimCertificates(LISTENER_SET, {
      metadata: { name: "team", annotations },
      spec: { parentRef: { name: "gw" }, listeners },
    });
  expect(certificates({})).toEqual([]);
  expect(certificates({ "cert-manager.io/cluster-issuer": "ca" })).toMatchObject([
    { spec: { secretName: "tls", dnsNames: ["a.test", "b.test"], issuerRef: { kind: "ClusterIssuer", name: "ca" } } },
  ]);
});
