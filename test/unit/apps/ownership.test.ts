import { isSiteName, ownsHostname } from "../../../config/apps";
import { hostnameOwners } from "../../../config/apps/ownership";
import { layerManifests } from "../../../manifests";
import { hostnameAdmission, hostnameProbe } from "../../../manifests/hostname-admission";
import { siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";
import { MLFLOW } from "./sites";

const owners = { "*.team.example": "vision", "*.a.team.example": "audio", "b.a.team.example": "mlops" };
const site = siteWith({
  certManager: { domains: ["team.example"] },
  gateway: { hostnames: ["wiki.corp.example"], owners },
  routes: [MLFLOW, { ...MLFLOW, name: "docs", namespace: "docs", hostname: "mlflow.k8s.internal", path: "/docs" }],
});

test.each([
  ...["k8s.internal", "*.k8s.internal", "A.b.K8s.internal", "wiki.corp.example", "x.team.example"],
  ...["web.lab.svc", "web.lab.svc.cluster.local", "192.168.222.9", "10.96.0.1"],
])("the CA signs %s", (name) => expect(isSiteName(site, name)).toBe(true));

test.each([
  ...["bank.example", "*.corp.example", "notk8s.internal", "k8s.internal.example", "a.example\0.svc", "localhost"],
  ...["203.0.113.1", "::1"],
])("the CA does not sign %j", (name) => expect(isSiteName(site, name)).toBe(false));

test("the Gateway's own certificate has only names that the CA signs", () => {
  const { dnsNames, ipAddresses } = layerManifests(site).gateway[0].spec;
  expect([...dnsNames, ...ipAddresses].filter((name) => !isSiteName(site, name))).toEqual([]);
});

test.each([
  ["mlflow.k8s.internal", ["mlops", "docs"]],
  ["vision.k8s.internal", ["vision"]],
  ["*.vision.k8s.internal", ["vision"]],
  ["television.k8s.internal", []],
  ["k8s.internal", []],
  ["*.k8s.internal", []],
  ["team.example", []],
  ["*.team.example", ["vision"]],
  ["a.team.example", ["vision"]],
  ["c.a.team.example", ["audio"]],
  ["b.a.team.example", ["mlops"]],
  ["constructor", []],
])("%s belongs to %j", (name, expected) => {
  const namespaces = ["mlops", "docs", "mlflow", "vision", "audio"];
  expect(namespaces.filter((namespace) => ownsHostname(site, namespace, name))).toEqual(expected);
});

test("only the policy with the present owners admits the ready step's probe", () => {
  const [now, before] = [site, siteWith({})].map(hostnameOwners);
  const [name] = hostnameProbe(now).spec.hostnames;
  expect([now, before].map((table) => JSON.stringify(hostnameAdmission(table)).includes(name))).toEqual([true, false]);
});

test.each(["*", "a.*.example", "*.", "A.example", 'a"b', "*.a..b"])("%s cannot be given an owner", (name) => {
  expect(problemsWith({ gateway: { owners: { [name]: "team" } } })).toEqual([expect.stringMatching(/not a valid key/)]);
});
