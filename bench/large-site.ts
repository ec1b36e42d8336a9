/** From the range that is reserved for benchmarks. */
function address(index: number): string {
  return `198.18.${Math.floor(index / 250) + 1}.${(index % 250) + 1}`;
}

const CONTROL_PLANES = 3;
const WORKER_KINDS = [
  { gpu: { model: "h200", splitCount: 10 } },
  { gpu: { model: "b300", splitCount: 4 }, rdma: { vendor: "14e4" } },
];

/** The `config` of a stack file: three control planes, and GPU workers of which every other one has RDMA. */
export function largeSite(nodes: number): Record<string, unknown> {
  return {
    "gpuplane:cluster": { name: "bench", apiAddress: "198.18.0.100", podCidr: "10.128.0.0/12" },
    "gpuplane:network": { subnet: "198.18.0.0/16" },
    "gpuplane:nodes": Array.from({ length: nodes }, (_, index) =>
      index < CONTROL_PLANES
        ? { name: `cp${index + 1}`, address: address(index), role: "control-plane" }
        : {
            name: `gpu${index - 2}`,
            address: address(index),
            role: "worker",
            ...structuredClone(WORKER_KINDS[index % 2]),
          },
    ),
    "gpuplane:mirror": { url: "https://mirror.test", address: "198.18.0.50" },
    "gpuplane:loadBalancer": { start: "198.18.0.201", stop: "198.18.0.239" },
    "gpuplane:gateway": { address: "198.18.0.200", domain: "apps.test" },
    "gpuplane:gpu": { mode: "hami" },
  };
}
