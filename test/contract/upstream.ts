import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { parse } from "yaml";
import { DEFAULT_VERSIONS, withV } from "../../config/versions";
import { isMapping } from "../../lib/merge";
import { labNodes, labSite, siteWith } from "../support/sites";

/** The projects whose Go modules hold their charts and CRDs, with the folder of each. */
const MODULES = {
  cilium: {
    module: `github.com/cilium/cilium@${withV(DEFAULT_VERSIONS.cilium)}`,
    chart: "install/kubernetes/cilium",
    crds: "pkg/k8s/apis/cilium.io/client/crds",
  },
  "cert-manager": {
    module: `github.com/cert-manager/cert-manager@${DEFAULT_VERSIONS.certManager}`,
    chart: "deploy/charts/cert-manager",
    crds: "deploy/crds",
  },
  "gateway-api": { module: `sigs.k8s.io/gateway-api@${DEFAULT_VERSIONS.gatewayApi}`, crds: "config/crd/standard" },
};

const downloaded = new Map<string, string>();

function folderOf(project: string, part: "chart" | "crds") {
  if (!(project in MODULES)) return resolve(process.env.UPSTREAM_DIR!, project, part);
  const { module, [part]: path } = MODULES[project];
  const download = () => execFileSync("go", ["mod", "download", "-json", module], { cwd: tmpdir(), encoding: "utf8" });
  if (!downloaded.has(module)) downloaded.set(module, JSON.parse(download()).Dir);
  return join(downloaded.get(module)!, path);
}

const announced = new Set<string>();

/** `test`, or `test.skip` where the project's files are not to be had. */
export function testWith(project: string) {
  if (project in MODULES || process.env.UPSTREAM_DIR) return test;
  if (!announced.has(project))
    process.stderr.write(`Skipped, because UPSTREAM_DIR is not set: the tests of ${project}\n`);
  announced.add(project);
  return test.skip;
}

const cache = new Map<string, ReturnType<typeof parse>>();

function read(path: string) {
  if (!cache.has(path)) cache.set(path, (path.endsWith(".json") ? JSON.parse : parse)(readFileSync(path, "utf8")));
  return cache.get(path);
}

export const chartFile = (project: string, name: string) => read(join(folderOf(project, "chart"), name));

export function crdOf(project: string, kind: string) {
  const folder = folderOf(project, "crds");
  const name = new RegExp(`(^|[_/])${kind.toLowerCase().replace(/y$/, "(y|ie)")}s\\.yaml$`);
  return read(
    join(
      folder,
      readdirSync(folder, { recursive: true, encoding: "utf8" }).find((path) => name.test(path))!,
    ),
  );
}

const ajv = addFormats(new Ajv({ strict: false, allErrors: true, logger: false, unicodeRegExp: false }));

export function violations(schema: object, value: unknown): string[] {
  const validate = ajv.compile(schema);
  return validate(value)
    ? []
    : validate.errors!.map((e) => `${e.instancePath} ${e.message} ${JSON.stringify(e.params)}`);
}

/** A CRD's schema, changed to refuse the unknown fields that an API server would drop. */
export function closed(schema: Record<string, unknown>): object {
  const { properties, items } = schema;
  const fields = isMapping(properties) && Object.entries(properties as Record<string, Record<string, unknown>>);
  return {
    ...schema,
    ...(isMapping(items) && { items: closed(items) }),
    ...(fields && {
      properties: Object.fromEntries(fields.map(([key, field]) => [key, closed(field)])),
      additionalProperties: schema["x-kubernetes-preserve-unknown-fields"] ?? false,
    }),
  };
}

const connectX = labNodes({
  "k8s-cp1": { rdma: { vendor: "15b3", interfaces: ["ib0"] }, taints: [{ key: "own", effect: "NoSchedule" }] },
});
const network = {
  name: "roce",
  interface: "ens1",
  subnet: "10.9.0.0/24",
  gateway: "10.9.0.1",
  mtu: 9000,
  nodes: ["k8s-cp1"],
};

/** Between them, these take every branch of the values and the manifests. */
export const SITES = Object.entries({
  "the lab": labSite(),
  "whole cards and no Gateway API": siteWith({ gpu: { mode: "whole" }, gatewayApi: { enabled: false } }),
  "one node": siteWith({
    nodes: [{ name: "solo", address: "192.168.222.10", role: "control-plane", gpu: { model: "l4" } }],
  }),
  "ConnectX, no GPUs and every option": siteWith({
    nodes: connectX,
    gpu: { enabled: false },
    rdma: { connectXDriver: { enabled: true } },
    l2: { nodeSelector: { edge: "yes" } },
    gateway: { httpRedirect: true, hostnames: ["a.b.k8s.internal"] },
    networkOperator: { secondaryNetworks: [network] },
  }),
});
