// What `require("gpuplane")` gives. Importing it declares no resource and reads no config. See docs/install.md.

export { GpuCluster, type GpuClusterArgs } from "./components/gpu-cluster";
export { loadStack } from "./components/load";
export { prepare } from "./components/prepare";
export { rethrowForUser } from "./components/user-error";

export * from "./components/layers/gpu/gpu-operator";
export * from "./components/layers/gpu/hami";
export * from "./components/layers/gpu/network-operator";
export * from "./components/layers/gpu/nic-cluster-policy";
export * from "./components/layers/gpu/rdma-plugin";
export * from "./components/layers/gpu/secondary-networks";
export * from "./components/layers/https/ca-issuer";
export * from "./components/layers/https/cert-manager";
export * from "./components/layers/https/shared-gateway";
export * from "./components/layers/network/cilium";
export * from "./components/layers/network/coredns";
export * from "./components/layers/network/gateway-api";
export * from "./components/layers/network/l2-policy";
export * from "./components/layers/network/lb-pools";
export { type KeyPair, RootCa, type RootCaArgs } from "./components/root-ca";

export * from "./components/apps/addon";
export type { AppOptions } from "./components/apps/app";
export * from "./components/apps/nfs-storage";
export * from "./components/apps/route";
export * from "./components/apps/workspace";

export { ExistingCluster } from "./components/existing-cluster";
export { type Chart, Layer, type LayerArgs, type LayerOptions } from "./components/parts/layer";
export { ClusterShell, type ShellSettings } from "./components/parts/shell";
export type { Target } from "./hosts/command";

export * from "./charts-values";
export { gatewayApiDownloads } from "./hosts/steps/mirror";
export type { CoreDnsSettings } from "./manifests/coredns";
export type { HamiAdmissionSettings } from "./manifests/hami-admission";
export type { L2PolicySettings } from "./manifests/l2-policy";
export type { LbPoolsSettings } from "./manifests/lb-pools";
export type { NicClusterPolicySettings } from "./manifests/nic-cluster-policy";
export type { RdmaPluginSettings } from "./manifests/rdma-plugin";
export type { SecondaryNetworksSettings } from "./manifests/secondary-networks";
export * from "./manifests/settings";
export type { ChartKey } from "./mirror/layout";

export type { ClusterProfile } from "./config/apps/profile";
export { parseSite } from "./config/parse";
export { ConfigError, type Problem } from "./config/problems";
export type { Stack } from "./config/schema";
export type { SecretKey, Secrets } from "./config/secrets";
export type * from "./config/site";
export { parseStackFile } from "./config/stack-file";
export { controlPlanes, gpuNodes, workers } from "./config/topology";
export type { Versions } from "./config/versions";

type Written = import("zod").input<typeof import("./config/schema").stackSchema>;

/** The stack's keys as they are written, without their `gpuplane:` prefix. */
export type StackConfig = Omit<Written, "cluster"> & { cluster: Partial<Written["cluster"]> & { apiAddress: string } };
