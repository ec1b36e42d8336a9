/** Whoever reads or writes one of these has the node, or every pod on it. */
const SYSTEM_FOLDERS = [
  ..."/bin /boot /dev /etc /lib /lib64 /opt/cni /proc /root /run /sbin /sys /usr".split(" "),
  ..."log run spool lib/cni lib/containerd lib/etcd lib/gpuplane lib/kubelet".split(" ").map((each) => `/var/${each}`),
];

/** The first of the system's folders, or of `more`, that `path` is, holds or lies in. */
export function overlappedFolder(path: string, more: readonly string[] = []): string | undefined {
  return [...SYSTEM_FOLDERS, ...more].find((each) => `${path}/`.startsWith(`${each}/`) || each.startsWith(`${path}/`));
}
