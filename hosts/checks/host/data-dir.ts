// Judged by what the host has mounted and not by a record, which a member may lack.
import { NEW_NODE } from "../../../config/changes/costs";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import type { DataFolder } from "../../survey/machine/facts";
import { type Explanation, refuse, type SurveyedHost, warn } from "./catalog";

function objection({ node, progress }: SurveyedHost, { name, state, source }: DataFolder): Explanation | undefined {
  const { dataDir = "unset" } = node;
  const [usual, wanted] = [`/var/lib/${name}`, `${dataDir}/${name}`];
  if (state === "there" || state === "unmounted") return undefined;
  if (state === "gone") {
    return {
      found: `${wanted}, which held ${name}'s data, is missing.`,
      why: "containerd and kubelet do not start without their disk.",
      remedy: `Mount the disk. If it is lost, make the empty folders containerd and kubelet in ${dataDir}, and ${NEW_NODE.note}.`,
    };
  }
  if (source === wanted) {
    return {
      found: `${usual} is no longer the folder ${wanted}.`,
      why: `${name} would run on other data than its own.`,
      remedy: `Mount the disk as it was. Stop ${name}, move away what is in ${usual}, and reboot.`,
    };
  }
  if (progress.joined || state === "elsewhere") {
    return {
      found: `dataDir is ${dataDir}, but the host keeps ${name}'s data in ${source ?? usual}.`,
      why: "The node would lose sight of its containers, images and volumes.",
      remedy: progress.joined
        ? `Put the old value back; ${NEW_NODE.note}.`
        : "Put the old value back; or stop the units var-lib-containerd.mount and var-lib-kubelet.mount, and delete them from /etc/systemd/system.",
    };
  }
  return {
    new: undefined,
    missing: {
      found: `dataDir is ${dataDir}, which is not a folder on the host.`,
      why: "Its disk may not be mounted.",
      remedy: "Mount the disk and make the folder, or correct the path.",
    },
    occupied: {
      found: `${usual} holds files or has a mount of its own, or it or ${wanted} is a link.`,
      why: `Mounting ${wanted} there would hide what it has.`,
      remedy: `Stop ${name} and make ${usual} a plain, empty folder, or remove dataDir.`,
    },
    used: {
      found: `${wanted} already holds files.`,
      why: `${name} would take them for its own, and they would be deleted when the node leaves.`,
      remedy: "Empty it, or choose another dataDir.",
    },
  }[state];
}

export function checkDataDir(_: Site, host: SurveyedHost): Finding[] {
  const { node, machine, progress } = host;
  const [first] = machine.dataFolders.flatMap((folder) => objection(host, folder) ?? []);
  if (first) return refuse("data-dir", host, first);
  if (progress.joined || !machine.disks.some(({ path, mountPoint }) => path === node.dataDir && mountPoint === "/"))
    return [];
  return warn("data-dir", host, {
    found: `dataDir is ${node.dataDir}, which is on the root file system.`,
    why: "A disk that is mounted there later would hide the node's data.",
    remedy: "If a disk belongs there, mount it first and list it in /etc/fstab.",
  });
}
