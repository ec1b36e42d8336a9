import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { parse } from "yaml";
import { isMapping } from "../../lib/merge";
import { labNodes, labSite, siteWith } from "../support/sites";

const folder = process.env.UPSTREAM_DIR;

export function describeUpstream(title: string, body: () => void) {
  if (folder) return describe(title, body);
  process.stderr.write(`Skipped, because UPSTREAM_DIR is not set: ${title}\n`);
  return describe.skip(title, body);
}

const cache = new Map<string, ReturnType<typeof parse>>();

export function upstreamFile(path: string) {
  const read = path.endsWith(".json") ? JSON.parse : parse;
  if (!cache.has(path)) cache.set(path, read(readFileSync(resolve(folder!, path), "utf8")));
  return cache.get(path);
}

export function upstreamFiles(subfolder: string) {
  return readdirSync(resolve(folder!, subfolder)).map((name) => join(subfolder, name));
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
    l2: { nodeSelector: { edge: "yes" } },
    gateway: { httpRedirect: true, hostnames: ["a.b.k8s.internal"] },
    networkOperator: { secondaryNetworks: [network] },
  }),
});
