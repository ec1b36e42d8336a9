import type { Site, SiteNode } from "../../config/site";
import { isControlPlane, runsHami } from "../../config/topology";
import { managedFile, type HostFile } from "./host-file";

const [WRITABLE, READABLE] = ["container_file_t", "container_ro_file_t"];
const HAMI_LIBRARIES = "/usr/local/vgpu";
const HAMI_LOCKS = "/tmp/vgpulock";

/** kubeadm's static pods and kube-vip are not privileged, and the policy does not know what they mount. */
const CONTROL_PLANE_FOLDERS: Readonly<Record<string, string>> = {
  "/etc/gpuplane/audit": READABLE,
  "/etc/kubernetes": READABLE,
  "/var/lib/etcd": WRITABLE,
  "/var/log/kubernetes": WRITABLE,
};

function confinesHami(site: Site, node: SiteNode): boolean {
  return site.os.selinux === "enforcing" && runsHami(site, node);
}

/** The os step's parameters for `confine_containers`. */
export function selinuxParameters(site: Site, node: SiteNode): Record<string, string[]> {
  const enforcing = site.os.selinux === "enforcing";
  const { nfs, local, workspaces } = site.apps;
  const usesNfs = nfs ?? workspaces.some(({ mounts }) => mounts.some((mount) => mount.nfs));
  const folders = {
    ...(enforcing && isControlPlane(node) && CONTROL_PLANE_FOLDERS),
    ...(enforcing && local && { [local.path]: WRITABLE }),
    ...(confinesHami(site, node) && { [HAMI_LIBRARIES]: WRITABLE, [HAMI_LOCKS]: WRITABLE }),
  };
  return {
    SELINUX_LABELS: Object.entries(folders).map(([folder, type]) => `${folder}=${type}`),
    SELINUX_BOOLEANS: enforcing && usesNfs ? ["virt_use_nfs"] : [],
  };
}

/** Left to HAMi, these would take their parents' labels, and the lock that of the first pod, which shuts out the rest. */
export function selinuxFiles(site: Site, node: SiteNode): HostFile[] {
  if (!confinesHami(site, node)) return [];
  return [
    managedFile("/etc/tmpfiles.d/gpuplane-hami.conf", [
      `d ${HAMI_LIBRARIES} 0755 root root -`,
      `d ${HAMI_LOCKS} 0777 root root -`,
      `f ${HAMI_LOCKS}/lock 0666 root root -`,
      `x ${HAMI_LOCKS}`,
    ]),
  ];
}
