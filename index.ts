import * as pulumi from "@pulumi/pulumi";
import { GpuCluster } from "./components/gpu-cluster";
import { loadStack } from "./components/load";
import { prepare } from "./components/prepare";
import { apiEndpoint, gatewayHosts, hostsFileLine } from "./config/topology";

async function main(): Promise<Record<string, unknown>> {
  const { site, secrets } = loadStack();
  const cluster = new GpuCluster("cluster", await prepare(site, secrets));
  const { apiAddress: address, apiName } = site.cluster;
  return {
    kubeconfig: cluster.kubeconfig,
    apiEndpoint: apiEndpoint(site),
    rootCaCertificate: cluster.root.certificate,
    rootCaKey: cluster.root.key,
    gatewayAddress: site.gateway?.address,
    hostsFileLines: [{ address, names: [apiName] }, ...gatewayHosts(site)].map(hostsFileLine),
  };
}

// A RunError is shown without a stack trace. A TypeError is a fault of ours, and keeps its trace.
export = (): Promise<Record<string, unknown>> =>
  main().catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? new pulumi.RunError(error.message) : error;
  });
