import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { KUBELET_SYSCTLS, plainSysctl } from "../../../sysctls";

export function* sysctlOverrides({ os, cluster }: Draft): Iterable<Problem> {
  for (const [key, value] of Object.entries(os?.sysctls ?? {})) {
    const [name, path] = [plainSysctl(key), ["os", "sysctls", key]];
    const kubelets = cluster?.kubelet?.protectKernelDefaults === true ? KUBELET_SYSCTLS[name] : undefined;
    if (value === undefined) continue;
    if (name === "net.ipv4.ip_forward" && value !== "1") {
      yield problem(path, value, "no pod could reach another node. Remove it.");
    } else if (kubelets !== undefined && value !== kubelets) {
      const why = `with cluster.kubelet.protectKernelDefaults, kubelet exits unless this is ${kubelets}.`;
      yield problem(path, value, `${why} Remove one of the two.`);
    }
  }
}
