import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packCharts } from "../../../sandbox/stand-ins/cluster/packaging/charts";
import { writeInto } from "../../../sandbox/stand-ins/cluster/packaging/files";

test("the charts have the real names and the same bytes at every build", () => {
  const folder = mkdtempSync(join(tmpdir(), "charts-"));
  for (const template of ["cilium-agent/daemonset.yaml", "cilium-envoy/service.yaml", "hubble-relay/deployment.yaml"]) {
    writeInto(folder, `install/kubernetes/cilium/templates/${template}`, "");
  }
  writeInto(folder, "deployment/helm/node-feature-discovery/Chart.yaml", "name: node-feature-discovery");
  const sources = { cilium: folder, nfd: folder, gatewayApi: folder };
  const pack = (name: string, umask: number) => {
    const previous = process.umask(umask);
    try {
      const files = Object.entries(packCharts(join(folder, name), sources, undefined));
      return Object.fromEntries(files.map(([path, file]) => [path, readFileSync(file, "base64")]));
    } finally {
      process.umask(previous);
    }
  };
  try {
    const first = pack("first", 0o022);
    expect(Object.keys(first).sort()).toEqual([
      "charts/cert-manager-v1.21.1.tgz",
      "charts/cilium-1.20.1.tgz",
      "charts/csi-driver-nfs-4.13.4.tgz",
      "charts/gpu-operator-v26.7.0.tgz",
      "charts/gpu-operator-v26.7.1.tgz",
      "charts/hami-2.10.0.tgz",
      "charts/hello-0.1.0.tgz",
      "charts/network-operator-26.7.0.tgz",
    ]);
    expect(pack("second", 0o077)).toEqual(first);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
