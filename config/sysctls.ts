/** The dotted name, whichever way it is spelt. A leading dash marks one that a kernel may lack. */
export function plainSysctl(spelling: string): string {
  return spelling.replace(/^-/, "").replaceAll("/", ".");
}

/** kubelet sets these itself, but with `protectKernelDefaults` it exits unless it finds them. */
export const KUBELET_SYSCTLS: Readonly<Record<string, string>> = {
  "vm.overcommit_memory": "1",
  "vm.panic_on_oom": "0",
  "kernel.panic": "10",
  "kernel.panic_on_oops": "1",
  "kernel.keys.root_maxkeys": "1000000",
  "kernel.keys.root_maxbytes": "25000000",
};
