import { X509Certificate } from "node:crypto";
import { isSecret, type Properties } from "../../../sandbox/stand-ins/providers/properties";
import { generateKey, keyInputs, signerFor } from "../../../sandbox/stand-ins/providers/tls/keys";
import { tlsResources } from "../../../sandbox/stand-ins/providers/tls/resources";

const step = { name: "", preview: false, cancelled: new AbortController().signal, status() {}, warn() {} };
const privateKey = tlsResources["tls:index/privateKey:PrivateKey"];
const selfSigned = tlsResources["tls:index/selfSignedCert:SelfSignedCert"];
const certRequest = tlsResources["tls:index/certRequest:CertRequest"];
const locallySigned = tlsResources["tls:index/locallySignedCert:LocallySignedCert"];

const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" };
const CA = { isCaCertificate: true, allowedUses: ["cert_signing"], validityPeriodHours: 10 };
const newKey = async (inputs: Properties = P256) => (await privateKey.create(inputs, step)).privateKeyPem;

async function newRoot(key?: Properties) {
  const inputs = { ...CA, privateKeyPem: await newKey(key), subject: { commonName: "Root", organization: "A, B" } };
  return { inputs, state: await selfSigned.create(inputs, step) };
}

async function signUnder(root: Properties, caPrivateKeyPem = root.privateKeyPem) {
  const names = { subject: { commonName: "Next" }, dnsNames: ["a.test"], ipAddresses: ["192.0.2.7"] };
  const { certRequestPem } = await certRequest.create({ ...names, privateKeyPem: await newKey() }, step);
  return locallySigned.create({ ...CA, certRequestPem, caCertPem: root.certPem, caPrivateKeyPem }, step);
}

test.each([P256, { algorithm: "ECDSA", ecdsaCurve: "P384" }, { algorithm: "RSA" }])("%j signs a chain", async (key) => {
  const { state } = await newRoot(key);
  const signed = await signUnder(state);
  const [root, next] = [state, signed].map(({ certPem }) => new X509Certificate(certPem as string));
  expect([next!.checkIssued(root!), next!.verify(root!.publicKey), next!.ca]).toEqual([true, true, true]);
  expect(next!.subjectAltName).toBe("DNS:a.test, IP Address:192.0.2.7");
  expect(Date.parse(next!.validTo) - Date.parse(next!.validFrom)).toBe(10 * 3_600_000);
  expect([state.privateKeyPem, signed.caPrivateKeyPem, signed.certPem].map(isSecret)).toEqual([true, true, false]);
});

test("a key that is not the CA's is refused", async () => {
  await expect(signUnder((await newRoot()).state, await newKey())).rejects.toThrow("doesn't match");
});

test("a key behind another PEM block is refused", async () => {
  const { privateKeyPem } = generateKey(keyInputs.parse(P256));
  const curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
  await expect(signerFor(curve + privateKeyPem)).rejects.toThrow("unsupported PEM preamble/type: EC PARAMETERS");
});

test("the default curve is P224, which signs nothing here", async () => {
  await expect(newRoot({ algorithm: "ECDSA" })).rejects.toThrow("secp224r1");
});

test("a changed input or a due renewal replaces; a window that is not yet open only updates", async () => {
  const { inputs, state } = await newRoot();
  const replacing = (changes: Properties) =>
    selfSigned.diff(inputs, { ...inputs, ...changes }, state).map((c) => c.replaces);
  expect(replacing({})).toEqual([]);
  expect(replacing({ validityPeriodHours: 11 })).toEqual([true]);
  expect(replacing({ earlyRenewalHours: 9 })).toEqual([false]);
  expect(replacing({ earlyRenewalHours: 10 })).toContain(true);
  expect(selfSigned.diff(inputs, inputs, { ...state, validityEndTime: "2020-01-01T00:00:00Z" })).toHaveLength(1);
  expect((await selfSigned.update({ ...inputs, earlyRenewalHours: 9 }, state, step)).certPem).toBe(state.certPem);
});
