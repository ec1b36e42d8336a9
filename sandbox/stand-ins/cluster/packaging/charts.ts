import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse, stringify } from "yaml";
import { mergeOverrides } from "../../../../lib/merge";
import { NFD_VERSION, type UpstreamSources } from "../../../programs/go";
import { CRDS, CrdSource, crdText } from "./crds";
import { copyInto, SOURCE, writeInto } from "./files";

interface ChartSource {
  /** Of the CRDs. Helm installs `crds/` itself; cert-manager renders its own as templates. */
  readonly folder?: string;
  readonly crds?: readonly CrdSource[];
  /** The chart that this one is laid over, as its next version. */
  readonly base?: string;
  /** Puts upstream's own files into the chart's folder, before the stand-in's. */
  readonly upstream?: (chart: string, sources: UpstreamSources) => void;
}

const NEEDS_EBPF = ["cilium-agent/daemonset.yaml", "cilium-envoy", "hubble-relay/deployment.yaml"];

const readYaml = (file: string): Record<string, unknown> =>
  parse(readFileSync(file, "utf8")) as Record<string, unknown>;

/** Go keeps its modules read-only. */
export function copyWritable(source: string, target: string): void {
  mkdirSync(target, { recursive: true });
  execFileSync("cp", ["--recursive", "--no-preserve=mode", "--no-target-directory", source, target]);
}

function ciliumWithoutEbpf(chart: string, { cilium }: UpstreamSources): void {
  copyWritable(join(cilium, "install/kubernetes/cilium"), chart);
  for (const template of NEEDS_EBPF) rmSync(join(chart, "templates", template), { recursive: true });
}

/** NFD's chart gets its version only when it is released. */
function withNfd(chart: string, { nfd }: UpstreamSources): void {
  const subchart = join(chart, "charts/node-feature-discovery");
  copyWritable(join(nfd, "deployment/helm/node-feature-discovery"), subchart);
  const released = { ...readYaml(join(subchart, "Chart.yaml")), version: NFD_VERSION, appVersion: `v${NFD_VERSION}` };
  writeInto(subchart, "Chart.yaml", stringify(released));
}

const CHARTS: Readonly<Record<string, ChartSource>> = {
  cilium: { upstream: ciliumWithoutEbpf },
  "cert-manager": { folder: "files", crds: CRDS.certManager },
  "gpu-operator": { crds: CRDS.gpuOperator, upstream: withNfd },
  "gpu-operator-next": { crds: CRDS.gpuOperator, upstream: withNfd, base: "gpu-operator" },
  hami: {},
  "network-operator": { crds: CRDS.networkOperator, upstream: withNfd },
  "csi-driver-nfs": {},
  hello: {},
};

const REPRODUCIBLE = [
  "--format=ustar",
  "--sort=name",
  "--mtime=@0",
  "--owner=0",
  "--group=0",
  "--numeric-owner",
  "--mode=u=rwX,go=rX",
];

/** Packs the chart `name` of the folder `parent`, the same bytes for the same sources. Returns its path in the bundle. */
export function packChart(workDir: string, parent: string, name: string): [path: string, file: string] {
  const path = `charts/${name}-${String(readYaml(join(parent, name, "Chart.yaml")).version)}.tgz`;
  const archive = execFileSync("tar", [...REPRODUCIBLE, "-C", parent, "-c", name], { maxBuffer: 2 ** 26 });
  return [path, writeInto(workDir, path, gzipSync(archive))];
}

function layOver(chart: string, standIn: string): void {
  const values = [chart, standIn]
    .map((folder) => join(folder, "values.yaml"))
    .filter(existsSync)
    .map(readYaml);
  cpSync(standIn, chart, { recursive: true });
  writeInto(chart, "values.yaml", stringify(values.reduce(mergeOverrides), { version: "1.1" }));
}

/** Returns the bundle's paths with their files. */
export function packCharts(
  workDir: string,
  sources: UpstreamSources,
  upstreamDir: string | undefined,
): Record<string, string> {
  const packed = Object.entries(CHARTS).map(([key, { folder = "crds", crds = [], base, upstream }]) => {
    const [name, parent] = [base ?? key, join(workDir, "chart-sources", key)];
    const chart = join(parent, name);
    upstream?.(chart, sources);
    for (const standIn of new Set([name, key])) layOver(chart, join(SOURCE, "charts", standIn));
    copyInto(chart, "templates/_common.tpl", join(SOURCE, "charts/_common.tpl"), 0o644);
    for (const crd of crds) writeInto(chart, `${folder}/${crd.plural}.yaml`, crdText(crd, upstreamDir));
    return packChart(workDir, parent, name);
  });
  return Object.fromEntries(packed);
}
