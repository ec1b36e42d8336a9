import type { Versions } from "../programs/programs";
import { type NodeName, type SandboxNode, topology } from "../topology";

export interface StackSettings {
  readonly versions: Versions;
  readonly cgroupV2: boolean;
  readonly mirrorCaCertificate: string;
  readonly hostKey: (node: NodeName) => string;
}

export type StackConfig = Readonly<Record<string, object>>;

/** What the stack file of any sandbox says. */
export function siteConfig(
  { versions, mirrorCaCertificate, hostKey }: StackSettings,
  nodes: readonly SandboxNode[],
): StackConfig {
  return {
    "gpuplane:cluster": { name: "sandbox", apiAddress: topology.apiAddress },
    "gpuplane:network": { subnet: topology.subnet },
    "gpuplane:ssh": { user: "root" },
    "gpuplane:nodes": nodes.map((node) => ({ ...node, hostKey: hostKey(node.name) })),
    "gpuplane:mirror": {
      url: topology.mirror.url,
      address: topology.mirror.address,
      caCertificate: mirrorCaCertificate,
    },
    "gpuplane:versions": versions,
    "gpuplane:loadBalancer": topology.loadBalancer,
  };
}

const RUNTIME_SETTINGS = {
  // Lowering an OOM score takes CAP_SYS_RESOURCE, which the machine may not have to give.
  restrict_oom_score_adj: true,
  // By default each host asks every container each second, and here they all share one processor.
  stats_collect_period: "1m",
};

/** The five hosts' `config`, without its secrets. What the sandbox needs is an ordinary setting here. */
export function stackConfig(settings: StackSettings): StackConfig {
  const site = siteConfig(settings, topology.nodes);
  return {
    ...site,
    "gpuplane:cluster": {
      ...site["gpuplane:cluster"],
      // It reads the kernel's build configuration, which a container lacks, and refuses cgroup v1.
      ignorePreflightErrors: ["SystemVerification"],
      ...(settings.cgroupV2 ? {} : { kubelet: { failCgroupV1: false } }),
    },
    "gpuplane:containerd": { config: { plugins: { "io.containerd.cri.v1.runtime": RUNTIME_SETTINGS } } },
    // The hosts share this machine's kernel, which may be too new for the real agent. They run a stand-in.
    // They share its clock too, and have no GPU images to find room for.
    "gpuplane:checks": { waive: ["kernel", "time-service", "disk-space"] },
    "gpuplane:gateway": topology.gateway,
    "gpuplane:gpu": { mode: "hami" },
    // No host has a GPU, so these cannot run.
    "gpuplane:verify": { waive: ["nvidia-smi", "cuda", "gpu-isolation", "hami-sharing", "hami-memory-limit"] },
  };
}
