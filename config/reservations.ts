/** What kubelet keeps back from pods, before the site's own settings. A GPU node's driver and large images need more. */
export function reservations(hasGpu: boolean): Record<string, unknown> {
  const [cpu, memory] = hasGpu ? ["250m", "2Gi"] : ["100m", "256Mi"];
  const each = { cpu, memory, "ephemeral-storage": "1Gi" };
  return {
    systemReserved: each,
    kubeReserved: { ...each },
    // kubelet's own 100 MiB is less than the kernel keeps back on a large machine, whose OOM killer would then act first.
    ...(hasGpu && { evictionHard: { "memory.available": "1%" }, mergeDefaultEvictionSettings: true }),
  };
}
