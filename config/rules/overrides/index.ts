import { formatPath, type Problem } from "../../problems";
import type { Rule } from "../rule";
import { certManagerOverrides } from "./charts/cert-manager";
import { ciliumOverrides } from "./charts/cilium";
import { discoveryOverrides } from "./charts/discovery";
import { gpuOverrides } from "./charts/gpu";
import { hamiOverrides } from "./charts/hami";
import { chartKeysAreRead } from "./charts/keys";
import { argumentsAreKnown, argumentsAreSafe } from "./programs/arguments";
import { containerdKeysAreRead, containerdOverrides } from "./programs/containerd";
import { kubeletFieldsAreKnown, kubeletOverrides } from "./programs/kubelet";
import { sysctlOverrides } from "./programs/sysctls";

/** A key gets one problem, from the first rule that has one. */
function firstOf(...rules: Rule[]): Rule {
  return (...input) => {
    const problems = new Map<string, Problem>();
    for (const each of rules.flatMap((rule) => [...rule(...input)])) {
      if (!problems.has(formatPath(each.path))) problems.set(formatPath(each.path), each);
    }
    return problems.values();
  };
}

export const OVERRIDE_RULES: readonly Rule[] = [
  firstOf(ciliumOverrides, gpuOverrides, hamiOverrides, discoveryOverrides, certManagerOverrides, chartKeysAreRead),
  firstOf(kubeletOverrides, kubeletFieldsAreKnown),
  firstOf(containerdOverrides, containerdKeysAreRead),
  firstOf(argumentsAreSafe, argumentsAreKnown),
  sysctlOverrides,
];
