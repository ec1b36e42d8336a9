// Writes config/upstream/*.json: all of them, or those named. Only names and types are taken from upstream.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Definitions, definitionsFile } from "../../config/upstream";
import { DEFAULT_VERSIONS, minorOf } from "../../config/versions";
import { isMapping } from "../../lib/merge";
import { chartIn } from "./charts";
import { ciliumChart } from "./cilium";
import { containerdOf } from "./containerd";
import { moduleFolder } from "./go";
import { kubernetesOf } from "./kubernetes";

/** A late release of each supported line, since a patch may add a name. With it, conda-forge's nearest binaries. */
const KUBERNETES = { "1.33.13": "1.33.4", "1.34.4": "1.34.3", "1.35.12": "1.34.3", "1.36.8": "1.34.3" };
const CONTAINERD = ["2.0.15", "2.1.9", "2.2.10", "2.3.9"];
const OLDER_CILIUM = ["1.14.0", "1.16.0", "1.17.0", "1.18.0", "1.19.0"];
const NFS = "4.13.4";

function charts(): Definitions["charts"] {
  const { UPSTREAM_DIR } = process.env;
  if (!UPSTREAM_DIR) throw new Error("Set UPSTREAM_DIR, as for the contract tests in docs/dev/testing.md.");
  const folder = (project: string): string => resolve(UPSTREAM_DIR, project, "chart");
  const { cilium, certManager, gpuOperator, networkOperator, hami } = DEFAULT_VERSIONS;
  const certManagerModule = moduleFolder(`github.com/cert-manager/cert-manager@${certManager}`);
  return {
    cilium: ciliumChart(cilium, OLDER_CILIUM),
    certManager: chartIn(join(certManagerModule, "deploy/charts/cert-manager"), certManager),
    gpuOperator: chartIn(folder("gpu-operator"), gpuOperator, ["node-feature-discovery"]),
    networkOperator: chartIn(folder("network-operator"), networkOperator),
    hami: chartIn(folder("hami"), hami),
    nfs: chartIn(folder("csi-driver-nfs"), NFS),
  };
}

const MAKERS: { readonly [Name in keyof Definitions]: () => Definitions[Name] } = {
  kubernetes: () =>
    Object.fromEntries(
      Object.entries(KUBERNETES).map(([version, binaries]) => [minorOf(version), kubernetesOf(version, binaries)]),
    ),
  containerd: () => Object.fromEntries(CONTAINERD.map((version) => [minorOf(version), containerdOf(version)])),
  charts,
};

/** A line for each part of each version. */
function compact(value: unknown, depth = 2): string {
  if (depth === 0 || !isMapping(value)) return JSON.stringify(value);
  const lines = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${compact(inner, depth - 1)}`);
  return `{\n${lines.join(",\n")}\n}`;
}

const named = process.argv.slice(2);
for (const name of Object.keys(MAKERS) as (keyof Definitions)[]) {
  if (named.length === 0 || named.includes(name)) writeFileSync(definitionsFile(name), `${compact(MAKERS[name]())}\n`);
}
