import { valid } from "semver";
import type { z } from "zod";
import { byKey, CHART_KEYS, CHARTS } from "../layers";
import { canonicalVersion, DEFAULT_VERSIONS, inWords, SUPPORTED, type VersionKey } from "../versions";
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
    kubernetes: pinned("kubernetes", `Kubernetes: ${inWords(SUPPORTED.kubernetes)}.`),
    containerd: pinned("containerd", `containerd: ${inWords(SUPPORTED.containerd)}.`),
    runc: pinned("runc", "runc."),
    cniPlugins: pinned("cniPlugins", "The reference CNI plugins."),
    crictl: version("crictl").optional().describe("crictl. Default: the `.0` of the Kubernetes minor version."),
    kubeVip: pinned("kubeVip", `kube-vip's image: ${inWords(SUPPORTED.kubeVip)}, but not 1.2.2.`),
    gatewayApi: pinned("gatewayApi", "The Gateway API's CRDs: 1.6, from 1.6.1."),
    ...byKey(CHART_KEYS, (key) => {
      const { title, supported, note = "" } = CHARTS[key];
      return pinned(key, `The chart of ${title}: ${inWords(supported)}. ${note}`.trim());
    }),
  })
  .prefault({})
  .describe("Full versions, with or without a leading `v`.");
