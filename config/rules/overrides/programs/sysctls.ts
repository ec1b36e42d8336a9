import { kubeletOverridesOf } from "../../../nodes/kubelet";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { KUBELET_SYSCTLS, plainSysctl } from "../../../sysctls";
import { presentNodes } from "../../rule";

export function* sysctlOverrides(stack: Draft): Iterable<Problem> {
  const isProtected = presentNodes(stack).some(
    (node) => kubeletOverridesOf(stack, node).protectKernelDefaults === true,
  );
  for (const [key, value] of Object.entries(stack.os?.sysctls ?? {})) {
    const [name, path] = [plainSysctl(key), ["os", "sysctls", key]];
    const kubelets = isProtected ? KUBELET_SYSCTLS[name] : undefined;
    if (value === undefined) continue;
    if (name === "net.ipv4.ip_forward" && value !== "1") {
      yield problem(path, value, "no pod could reach another node. Remove it.");
    } else if (kubelets !== undefined && value !== kubelets) {
      const why = `with protectKernelDefaults, kubelet exits unless this is ${kubelets}.`;
      yield problem(path, value, `${why} Remove one of the two.`);
    }
  }
}
