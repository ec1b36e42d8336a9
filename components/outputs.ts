import * as pulumi from "@pulumi/pulumi";
import type { Site } from "../config/site";
import { apiEndpoint, gatewayHosts, hostsFileLine } from "../config/topology";
import { expiryOf } from "../hosts/kubeconfig";
import type { GpuCluster } from "./gpu-cluster";

export function stackOutputs(site: Site, cluster: GpuCluster): Record<string, unknown> {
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
