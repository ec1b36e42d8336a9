import { availableParallelism, cpus, loadavg, release, totalmem } from "node:os";
import { execOk } from "../../sandbox/commands";
import { installation } from "../../sandbox/installation";
import { hasCgroupV2 } from "../../sandbox/support/machine";

/** Ask before measuring: the load then says whether the machine was quiet. */
export async function describeMachine(): Promise<Record<string, string>> {
  return {
    processor: `${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}`,
    memory: `${(totalmem() / 2 ** 30).toFixed(0)} GiB`,
    load: `${(loadavg()[0] ?? 0).toFixed(1)} at the start`,
    kernel: `Linux ${release()} with cgroup ${hasCgroupV2() ? "v2" : "v1"}`,
    node: process.version,
    pulumi: (await execOk(["pulumi", "version"])).trim(),
    kubernetes: installation().versions.kubernetes,
  };
}
