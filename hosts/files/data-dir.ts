// containerd and kubelet keep their usual paths, which device plugins, DCGM and CSI drivers mount. Both services' units
// require the mounts for those paths, and so these.
import { CONTAINERD_FOLDER } from "../../config/changes/fields";
import type { SiteNode } from "../../config/site";
import { KUBELET_FOLDER } from "../survey/machine/wanted";
import { type HostFile, managedFile } from "./host-file";

function mountUnit(dataDir: string, folder: string): HostFile {
  const source = dataDir + folder.slice(folder.lastIndexOf("/"));
  const lines = [
    "[Unit]",
    `Description=${folder} in ${dataDir}`,
    "# Not before local-fs.target, since the disk may come with the network.",
    "DefaultDependencies=no",
    "After=local-fs.target",
    "Conflicts=umount.target",
    "Before=umount.target",
    `RequiresMountsFor=${source}`,
    "# Without the disk, systemd would make an empty folder in its place.",
    `AssertPathIsDirectory=${source}`,
    "",
    "[Mount]",
    `What=${source}`,
    `Where=${folder}`,
    "Type=none",
    "# Shared with containers but not with the source, where every pod's volume would be mounted a second time.",
    "Options=bind,private,shared",
  ];
  const path = `/etc/systemd/system/${folder.slice(1).replaceAll("/", "-")}.mount`;
  return { ...managedFile(path, lines, "reload-systemd"), group: "data-dir" };
}

export function dataMountUnits({ dataDir }: SiteNode): HostFile[] {
  return dataDir ? [CONTAINERD_FOLDER, KUBELET_FOLDER].map((folder) => mountUnit(dataDir, folder)) : [];
}
