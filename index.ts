import { GpuCluster } from "./components/gpu-cluster";
import { loadStack } from "./components/program/load";
import { prepare } from "./components/program/prepare";
import { adaptToSize, skipBookkeepingTraces } from "./components/program/process";
import { rethrowForUser } from "./components/program/user-error";

async function main(): Promise<Record<string, unknown>> {
  const { site, secrets } = loadStack();
  // These two change the whole process, which only here is ours.
  await adaptToSize(site);
  const args = await prepare(site, secrets);
  if (!process.env.GPUPLANE_DEBUG) skipBookkeepingTraces();
  return new GpuCluster("cluster", args).outputs;
}

export = (): Promise<Record<string, unknown>> => main().catch(rethrowForUser);
