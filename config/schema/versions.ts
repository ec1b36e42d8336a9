import { valid } from "semver";
import type { z } from "zod";
import { canonicalVersion, DEFAULT_VERSIONS, type VersionKey } from "../versions";
import * as is from "./formats";

function version(key: VersionKey): z.ZodString {
  const remedy = `write a full version with three numbers, such as "${DEFAULT_VERSIONS[key]}".`;
  return is
    .version(remedy)
    .refine((value) => valid(value) !== null, { error: remedy })
    .overwrite((value) => canonicalVersion(key, value));
}

function pinned(key: VersionKey, description: string): z.ZodDefault<z.ZodString> {
  return version(key).default(DEFAULT_VERSIONS[key]).describe(description);
}

export const versions = is
  .section({
    kubernetes: pinned("kubernetes", "Kubernetes, from 1.33 to 1.36."),
    containerd: pinned("containerd", "containerd, from 2.0 to 2.3."),
    runc: pinned("runc", "runc."),
    cniPlugins: pinned("cniPlugins", "The reference CNI plugins."),
    crictl: version("crictl").optional().describe("crictl. Default: the `.0` of the Kubernetes minor version."),
    kubeVip: pinned("kubeVip", "kube-vip's image, from 1.0 to 1.2, but not 1.2.2."),
    gatewayApi: pinned("gatewayApi", "The Gateway API's CRDs: 1.6, from 1.6.1."),
    cilium: pinned("cilium", "Cilium's chart: 1.20, from 1.20.1. With `gatewayApi` off, from 1.18."),
    certManager: pinned("certManager", "cert-manager's chart: 1.21."),
    gpuOperator: pinned("gpuOperator", "The GPU Operator's chart, from 25.10 to 26.7."),
    networkOperator: pinned(
      "networkOperator",
      "The Network Operator's chart, and the images that it and the RDMA plugin run, from 25.7 to 26.7.",
    ),
    hami: pinned("hami", "HAMi's chart, from 2.8 to 2.10."),
  })
  .prefault({})
  .describe("Full versions, with or without a leading `v`.");
