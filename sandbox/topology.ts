export type NodeName = "cp1" | "cp2" | "cp3" | "gpu1" | "gpu2" | "spare" | "vm" | `w${string}`;

export interface SandboxNode {
  readonly name: NodeName;
  readonly address: string;
  readonly role: "control-plane" | "worker";
  readonly gpu?: { readonly model: string; readonly splitCount: number };
  readonly rdma?: { readonly vendor: string };
}

const nodes: readonly SandboxNode[] = [
  { name: "cp1", address: "192.0.2.10", role: "control-plane" },
  { name: "cp2", address: "192.0.2.11", role: "control-plane" },
  { name: "cp3", address: "192.0.2.12", role: "control-plane" },
  { name: "gpu1", address: "192.0.2.2", role: "worker", gpu: { model: "h200", splitCount: 10 } },
  {
    name: "gpu2",
    address: "192.0.2.3",
    role: "worker",
    gpu: { model: "b300", splitCount: 4 },
    rdma: { vendor: "14e4" },
  },
];

/** Addresses reserved for documentation and names under `.test`: nothing here names a real site. */
export const topology = {
  subnet: "192.0.2.0/24",
  prefixLength: 24,
  /** The hosts' default route, and the address that `exec` commands connect from. It leads nowhere. */
  bridgeAddress: "192.0.2.1",
  apiAddress: "192.0.2.100",
  mirror: { name: "mirror.test", address: "192.0.2.50", port: 443, url: "https://mirror.test" },
  gateway: { address: "192.0.2.200", domain: "apps.test" },
  loadBalancer: { start: "192.0.2.201", stop: "192.0.2.239" },
  nodes,
} as const;

const spare: SandboxNode = {
  name: "spare",
  address: "192.0.2.70",
  role: "control-plane",
  gpu: { model: "b300", splitCount: 4 },
  rdma: { vendor: "14e4" },
};

/** A second site on the same network: one machine, an empty mirror, and the publishers that it is filled from. */
export const spareTopology = {
  node: spare,
  apiAddress: "192.0.2.71",
  gateway: { address: "192.0.2.72", domain: "spare.test" },
  loadBalancer: { start: "192.0.2.73", stop: "192.0.2.79" },
  mirror: { name: "site-mirror.test", address: "192.0.2.80", url: "https://site-mirror.test" },
  publishers: { address: "192.0.2.90", proxyPort: 3128 },
} as const;

const guest: SandboxNode = { name: "vm", address: "192.0.2.20", role: "control-plane" };

/** In place of the five hosts: one emulated machine with a kernel of its own. */
export const guestTopology = { node: guest, timeServer: "192.0.2.51" } as const;

/** Plain workers, which run only on request: w01 at .101 to w60 at .160. */
export const EXTRA_WORKERS: readonly SandboxNode[] = Array.from({ length: 60 }, (_, index) => ({
  name: `w${String(index + 1).padStart(2, "0")}`,
  address: `192.0.2.${String(101 + index)}`,
  role: "worker",
}));

export function nodeNamed(name: string): SandboxNode {
  const node = [...nodes, spare, guest, ...EXTRA_WORKERS].find((candidate) => candidate.name === name);
  if (node) return node;
  const known = [...nodes, spare, guest].map((each) => each.name).join(", ");
  throw new Error(`The sandbox has no host "${name}". Use one of ${known}, or an extra worker such as w01.`);
}
