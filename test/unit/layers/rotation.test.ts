import type { Secrets } from "../../../config/secrets";
import type { Overrides } from "../../../config/site";
import { checkCluster } from "../../../hosts/checks/cluster";
import { parseMemory } from "../../../hosts/survey/state";
import { fingerprintOf } from "../../../lib/pem";
import { authority, type Authority } from "../../support/authorities";
import { apiDown, built, type Event, given, inCluster, inStack, stateLost } from "../../support/facts";
import { labSite, siteWith } from "../../support/sites";

let old: Authority, fresh: Authority;
beforeAll(async () => ([old, fresh] = await Promise.all([authority("old"), authority("fresh")])));

const print = ({ certificate }: Authority) => fingerprintOf(certificate)!;
const signing = ({ certificate, key }: Authority) => ({ rootCaCertificate: certificate, rootCaKey: key });
const made = (...roots: Authority[]) =>
  inStack({ madeRoots: Object.fromEntries(roots.map((root, index) => [index + 1, root.certificate])) });
const teamUses = (root: Authority) => inCluster({ issued: [{ secret: "team/tls", root: root.certificate }] });

const published =
  (...roots: Authority[]): Event =>
  (facts) =>
    given(
      facts,
      inCluster({ caSecret: { ours: true, root: roots[0]!.certificate }, trustedRoots: roots.map(print), issued: [] }),
      inStack({ trustedRoots: roots.map(print) }),
    );

function check(certManager: Overrides, secrets: Secrets, ...events: Event[]) {
  return checkCluster(siteWith({ certManager }), given(built(labSite()), ...events), secrets, Date.now())
    .filter(({ id }) => id === "cluster-ca")
    .map(({ found }) => found);
}

const saying = (text: string) => [expect.stringContaining(text)];

describe("roots that the stack makes", () => {
  const SWITCH = { root: { current: 2, previous: 1 } };
  const DROP = { root: { current: 2 } };

  test("go through the three phases, and back until the last", () => {
    expect(check({ root: { next: 2 } }, {}, made(old), published(old))).toEqual([]);
    expect(check(SWITCH, {}, made(old, fresh), published(old, fresh))).toEqual([]);
    expect(check(DROP, {}, made(old, fresh), published(fresh, old), teamUses(fresh))).toEqual([]);
    expect(check({ root: { next: 2 } }, {}, made(old, fresh), published(fresh, old))).toEqual([]);
    expect(check({}, {}, made(old, fresh), published(old, fresh))).toEqual([]);
  });

  test("do not sign unannounced, even where a run made the root and then failed", () => {
    expect(check(SWITCH, {}, made(old), published(old))).toEqual(saying("never been in the trust bundle"));
    expect(check(SWITCH, {}, made(old, fresh), published(old))).toEqual(saying("never been in the trust bundle"));
    expect(check(SWITCH, {}, made(old), published(old), apiDown)).toEqual(saying("never been in the trust bundle"));
    expect(check(DROP, {}, made(old), published(old))).toEqual(saying("does not have it"));
  });

  test("are not dropped at the switch", () => {
    expect(check(DROP, {}, made(old, fresh), published(old, fresh))).toEqual(saying("both switch roots and drop"));
  });

  test("are not dropped while a certificate chains to them, unless replaceRoot says so", () => {
    const switched = [made(old, fresh), published(fresh, old), teamUses(old)];
    expect(check(DROP, {}, ...switched)).toEqual(saying("still chain to it: team/tls"));
    expect(check(DROP, {}, ...switched, apiDown)).toEqual(saying("the API cannot say"));
    expect(check({ ...DROP, replaceRoot: print(old) }, {}, ...switched)).toEqual([]);
  });

  test("have numbers that mean a second root", () => {
    expect(check({ root: { next: 1 } }, {}, made(old), published(old))).toEqual(saying("the root that signs"));
    expect(check({ root: { previous: 7 } }, {}, made(old), published(old))).toEqual(saying("does not hold"));
  });

  test("are found in the stack's state, with what was published", () => {
    const resource = (type: string, name: string, rest: object) => ({
      urn: `urn::gpuplane:index:GpuCluster$${type}::${name}`,
      type,
      ...rest,
    });
    const resources = [
      resource("tls:index:SelfSignedCert", "root-ca", { outputs: { certPem: "first" } }),
      resource("tls:index:SelfSignedCert", "root-ca-12", { outputs: { certPem: "twelfth" } }),
      resource("kubernetes:core/v1:Secret", "gpuplane-intermediate-ca", {
        inputs: { metadata: { annotations: { "gpuplane.io/roots": "aa,bb" } } },
      }),
    ];
    expect(parseMemory(JSON.stringify({ deployment: { resources } }))).toMatchObject({
      madeRoots: { 1: "first", 12: "twelfth" },
      trustedRoots: ["aa", "bb"],
    });
  });
});

describe("supplied roots", () => {
  const switched = () => ({ ...signing(fresh), previousRootCaCertificate: old.certificate });

  test("go through the three phases", () => {
    expect(check({}, { ...signing(old), nextRootCaCertificate: fresh.certificate }, published(old))).toEqual([]);
    expect(check({}, switched(), published(old, fresh))).toEqual([]);
    expect(check({}, signing(fresh), published(fresh, old))).toEqual([]);
  });

  test("skip none", () => {
    expect(check({}, switched(), published(old))).toEqual(saying("never been in the trust bundle"));
    expect(check({}, signing(fresh), published(old, fresh))).toEqual(saying("both switch roots and drop"));
  });

  test("follow one that the stack made", () => {
    expect(check({ root: { previous: 1 } }, signing(fresh), made(old), published(old, fresh))).toEqual([]);
  });

  test("carry a rotation on after the state is lost", () => {
    const lost = [published(fresh, old), teamUses(old), stateLost];
    expect(check({}, signing(fresh), ...lost)).toEqual(saying("team/tls"));
    expect(check({}, switched(), ...lost)).toEqual([]);
  });

  test("must be certificates of a CA, and only the old one may have expired", async () => {
    const { certificate } = await authority("expired", { days: -1 });
    expect(check({}, { nextRootCaCertificate: certificate })).toEqual(saying("nextRootCaCertificate expired"));
    expect(check({}, { previousRootCaCertificate: certificate })).toEqual([]);
    expect(check({}, { previousRootCaCertificate: old.key })).toEqual(saying("not a PEM certificate"));
  });
});
