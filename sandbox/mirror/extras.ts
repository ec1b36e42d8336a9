// Real programs that only some tests need, and that a first run should not wait for.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { StandInArtifacts } from "../images/spec";
import { buildWithDebian } from "../programs/debian";
import { goBuild, sourceOf } from "../programs/go";
import { addFolders, addHostProgram, buildProgramLayer } from "../stand-ins/cluster/packaging/binary-layers";
import { copyWritable, packChart } from "../stand-ins/cluster/packaging/charts";
import { copyInto } from "../stand-ins/cluster/packaging/files";
import { UNPACK } from "../vm/debian";

const LOCAL_PATH = "local-path-provisioner";

/** The folder that holds Debian 13's `prometheus` and `promtool`. */
export async function prometheusPrograms(): Promise<string> {
  return join(await buildWithDebian("prometheus", "fetch Prometheus", UNPACK, ["prometheus", "promtool"]), "usr/bin");
}

export async function buildExtras(workDir: string, rootfs: string): Promise<StandInArtifacts> {
  const program = join(await goBuild("local-path"), LOCAL_PATH);
  const provisioner = buildProgramLayer(join(workDir, "provisioner"), { [LOCAL_PATH]: program });
  const source = await sourceOf(`github.com/rancher/${LOCAL_PATH}`, "local-path");
  copyWritable(join(source, "deploy/chart"), join(workDir, "chart"));

  const prometheus = join(workDir, "prometheus");
  addFolders(prometheus);
  // For its C library.
  addHostProgram(prometheus, rootfs, "env");
  copyInto(prometheus, "usr/bin/prometheus", join(await prometheusPrograms(), "prometheus"));
  execFileSync("chmod", ["-R", "u=rwX,go=rX", workDir]);
  return {
    images: [
      { references: [`docker.io/rancher/${LOCAL_PATH}:v0.0.37`], layers: [provisioner], entrypoint: [] },
      { references: ["quay.io/prometheus/prometheus:v3.5.0"], layers: [prometheus], entrypoint: ["/bin/prometheus"] },
    ],
    bundleFiles: Object.fromEntries([packChart(workDir, join(workDir, "chart"), LOCAL_PATH)]),
  };
}
