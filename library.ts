// What `require("gpuplane")` gives. Importing it declares no resource and reads no config. See docs/install.md.

export { GpuCluster, type GpuClusterArgs } from "./components/gpu-cluster";
export { loadStack } from "./components/program/load";
export { prepare } from "./components/program/prepare";
export { rethrowForUser } from "./components/program/user-error";

export * from "./components/layers";
export { type KeyPair, RootCa, type RootCaArgs } from "./components/root-ca";

export * from "./components/apps/charts";
export type { AppOptions } from "./components/apps/app";
export * from "./components/apps/route";
export * from "./components/apps/workspace";

export { ExistingCluster } from "./components/existing-cluster";
export { type Chart, Layer, type LayerArgs, type LayerOptions } from "./components/layers/base/layer";
export { ClusterShell, type ShellSettings } from "./components/layers/base/shell";
export type { Target } from "./hosts/command";

export * from "./charts-values";
export { gatewayApiDownloads } from "./hosts/steps/mirror";
export type { CoreDnsSettings } from "./manifests/coredns";
export type { HamiAdmissionSettings } from "./manifests/hami-admission";
export type { L2PolicySettings } from "./manifests/load-balancer";
export type { LbPoolsSettings } from "./manifests/load-balancer";
export type { NicClusterPolicySettings } from "./manifests/network-operator";
export type { RdmaPluginSettings } from "./manifests/rdma-plugin";
export type { SecondaryNetworksSettings } from "./manifests/network-operator";
export * from "./manifests/settings";
export type { ChartKey } from "./config/layers";

export type { HostnameOwners, SiteNames } from "./config/apps/ownership";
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
