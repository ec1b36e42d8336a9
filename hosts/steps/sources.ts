// Shell libraries that go together, in the order in which they must be read.
export const RECORDING = ["lib/observe", "lib/record", "lib/files", "lib/services"];
export const STANDING = [...RECORDING, "lib/api", "lib/standing"];
export const RESETTING = [...STANDING, "lib/reset"];
export const OS_SOURCES = ["os/debian", "os/rhel", "os/family", "os/swap", "os/security", "os/sysctl-overrides"];
export const WITH_THE_ADDRESS = [...STANDING, "lib/etcd", "lib/vip"];
