import { X509Certificate } from "node:crypto";
import type { Secrets } from "../../../config/secrets";
import { checkCluster } from "../../../hosts/checks/cluster";
import { authority, type Authority } from "../../support/authorities";
import { apiDown, bare, built, given, inCluster, inStack, stateLost, type Event } from "../../support/facts";
import { labSite, siteWith } from "../../support/sites";

const LAB = labSite();
let root: Authority, other: Authority, intermediate: Authority;

beforeAll(async () => {
  [root, other] = await Promise.all([authority("root"), authority("other")]);
  intermediate = await authority("intermediate", { issuer: root });
});

const asRoot = ({ certificate, key }: Authority) => ({ rootCaCertificate: certificate, rootCaKey: key });
const asIntermediate = ({ certificate, key }: Authority) => ({
  rootCaCertificate: root.certificate,
  intermediateCaCertificate: certificate,
  intermediateCaKey: key,
});

function check(secrets: Secrets, facts = bare(LAB), site = LAB) {
  const findings = checkCluster(site, facts, secrets, Date.now()).filter(({ id }) => id === "cluster-ca");
  expect(JSON.stringify(findings)).not.toContain("PRIVATE KEY");
  return findings.map(({ severity, found }) => `${severity} ${found}`);
}

describe("a supplied authority", () => {
  test("may be a root with its key, also with Windows line endings", () => {
    expect(check(asRoot(root))).toEqual([]);
    const crlf = (pem: string) => pem.replaceAll("\n", "\r\n");
    expect(check({ rootCaCertificate: crlf(root.certificate), rootCaKey: crlf(root.key) })).toEqual([]);
  });

  test("may be an intermediate, or a chain of them, under a root without its key", async () => {
    const team = await authority("team", { issuer: intermediate });
    expect(check(asIntermediate(intermediate))).toEqual([]);
    expect(check(asIntermediate({ ...team, certificate: team.certificate + intermediate.certificate }))).toEqual([]);
  });

  test.each<[string, () => Promise<Secrets> | Secrets]>([
    ["rootCaKey is not the key of rootCaCertificate", () => ({ ...asRoot(root), rootCaKey: other.key })],
    ["rootCaKey is set without rootCaCertificate", () => ({ rootCaKey: root.key })],
    ["rootCaCertificate is set without a key", () => ({ rootCaCertificate: root.certificate })],
    [
      "rootCaCertificate is not a PEM certificate",
      () => ({ rootCaCertificate: root.key, rootCaKey: root.certificate }),
    ],
    ["rootCaCertificate is not a CA's", async () => asRoot(await authority("leaf", { ca: false }))],
    ["rootCaCertificate expired", async () => asRoot(await authority("old", { days: -1 }))],
    ["intermediateCaCertificate does not chain", () => asIntermediate(other)],
    ["intermediateCaCertificate needs both", () => ({ ...asIntermediate(intermediate), intermediateCaKey: undefined })],
    ["intermediateCaKey is not the key", () => asIntermediate({ ...intermediate, key: other.key })],
  ])("is refused when %s", async (fault, secrets) => {
    expect(check(await secrets())).toContainEqual(expect.stringContaining(`refuse ${fault}`));
  });

  test("gets a warning in its last half year", async () => {
    expect(check(asRoot(await authority("ageing", { days: 170 })))).toEqual([
      expect.stringMatching(/^warn the root CA/),
    ]);
    expect(check(asRoot(await authority("fit", { days: 190 })))).toEqual([]);
    expect(check(asIntermediate(await authority("ageing", { issuer: root, days: 30 })))).toEqual([
      expect.stringMatching(/^warn intermediateCaCertificate/),
    ]);
  });
});

describe("the cluster's issuer", () => {
  const live = (...events: Event[]) =>
    given(
      built(LAB),
      inStack({ madeRoots: { 1: root.certificate } }),
      inCluster({ caSecret: { ours: true, root: root.certificate } }),
      ...events,
    );
  const fingerprint = ({ certificate }: Authority) => new X509Certificate(certificate).fingerprint256;

  test("passes when it chains to the root that the stack made", () => {
    expect(check({}, live())).toEqual([]);
  });

  test("makes a lost stack ask for the root, and passes once it is supplied", () => {
    expect(check({}, live(stateLost))).toEqual([
      expect.stringContaining(`${fingerprint(root)}, and this stack does not have it`),
    ]);
    expect(check(asRoot(root), live(stateLost))).toEqual([]);
  });

  test("is not given another root, even while the API is down", () => {
    expect(check(asRoot(other), live())).toEqual([expect.stringMatching(/^refuse .*has another/)]);
    expect(check(asRoot(other), live(apiDown))).toEqual([expect.stringMatching(/^refuse .*has another/)]);
  });

  test("gives up its root only for replaceRoot with that root's fingerprint", () => {
    const replacing = (old: Authority) => siteWith({ certManager: { replaceRoot: fingerprint(old) } });
    expect(check(asRoot(other), live(), replacing(root))).toEqual([]);
    expect(check(asRoot(other), live(), replacing(other))).toHaveLength(1);
  });

  test.each<[string, Event]>([
    ["was not made by gpuplane", inCluster({ caSecret: { ours: false, root: "" } })],
    ["signs with the Secret company-ca", inCluster({ issuerSecret: "company-ca" })],
    ["signs with something else", inCluster({ issuerSecret: "" })],
  ])("is not overwritten when it %s, unless the layer is off", (fault, event) => {
    const off = siteWith({ certManager: { enabled: false }, gateway: null, gpu: { mode: "whole" } });
    expect(check({}, live(event))).toEqual([expect.stringContaining(fault)]);
    expect(check({}, live(event), off)).toEqual([]);
  });
});
