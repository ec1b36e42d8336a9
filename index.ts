import * as pulumi from "@pulumi/pulumi";
import { GpuCluster } from "./components/gpu-cluster";
import { loadStack } from "./components/program/load";
import { prepare } from "./components/program/prepare";
import { adaptToSize, skipBookkeepingTraces } from "./components/program/process";
import { rethrowForUser } from "./components/program/user-error";
import { apiEndpoint, gatewayHosts, hostsFileLine } from "./config/topology";
import { expiryOf } from "./hosts/kubeconfig";

async function main(): Promise<Record<string, unknown>> {
  const { site, secrets } = loadStack();
  // These two change the whole process, which only here is ours.
  await adaptToSize(site);
  const args = await prepare(site, secrets);
  if (!process.env.GPUPLANE_DEBUG) skipBookkeepingTraces();
  const cluster = new GpuCluster("cluster", args);
  const { apiAddress: address, apiName } = site.cluster;
  const outputs = {
    kubeconfig: cluster.kubeconfig,
    kubeconfigExpires: pulumi.unsecret(cluster.kubeconfig.apply(expiryOf)),
    apiEndpoint: apiEndpoint(site),
    rootCaCertificate: cluster.root.certificate,
    rootCaKey: cluster.root.key,
    trustBundle: cluster.root.trustBundle,
    spareRootCaKeys: cluster.root.spareKeys,
    backupKey: cluster.backupKey,
    gatewayAddress: site.gateway?.address,
    hostsFileLines: [{ address, names: [apiName] }, ...gatewayHosts(site)].map(hostsFileLine),
    ...cluster.appOutputs,
  };
  // Pulumi warns of each that is undefined.
  return Object.fromEntries(Object.entries(outputs).filter(([, value]) => value !== undefined));
}

export = (): Promise<Record<string, unknown>> => main().catch(rethrowForUser);
