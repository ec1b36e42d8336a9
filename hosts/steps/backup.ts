import type { Site } from "../../config/site";
import { type HostFile, managedFile } from "../files/host-file";
import { digestOf, type Step, stepScript, withNeeds } from "./step";

const SCRIPT = "/etc/gpuplane/backup.sh";
const UNIT = "/etc/systemd/system/gpuplane-backup";
const TIMEOUT_SECONDS = 1800;

/** Takes one backup on a control plane, keeps the newest `keep` of its label, and hands back its path. */
export function snapshotStep(name: string, label: string, keep: number): Step {
  return {
    name,
    sources: withNeeds("recovery/take-backup"),
    parameters: { LABEL: label, KEEP: keep },
    changesHost: false,
    timeoutSeconds: TIMEOUT_SECONDS,
  };
}

function units({ backup }: Site): HostFile[] {
  const service = [
    "[Unit]",
    "Description=Back up etcd and the PKI",
    "After=containerd.service kubelet.service",
    "ConditionPathExists=/etc/kubernetes/manifests/etcd.yaml",
    "",
    "[Service]",
    "Type=oneshot",
    "Environment=LC_ALL=C",
    `ExecStart=/bin/bash ${SCRIPT} timer 0`,
    `TimeoutStartSec=${TIMEOUT_SECONDS}`,
    // etcd may be on the same disk, and loses its leader when its writes are slow.
    "Nice=10",
    "IOSchedulingPriority=7",
  ];
  const timer = [
    "[Unit]",
    "Description=Back up etcd and the PKI regularly",
    "",
    "[Timer]",
    `OnActiveSec=${Math.min(backup.intervalMinutes, 15)}min`,
    `OnUnitActiveSec=${backup.intervalMinutes}min`,
    // A twentieth of the interval, so that the members seldom take theirs together.
    `RandomizedDelaySec=${backup.intervalMinutes * 3}`,
    "AccuracySec=1",
    "",
    "[Install]",
    "WantedBy=timers.target",
  ];
  return [
    managedFile(`${UNIT}.service`, service, "reload-systemd"),
    managedFile(`${UNIT}.timer`, timer, "reload-systemd"),
  ];
}

/** Installs the timer, or removes it. It needs a running etcd. */
export function backupStep(site: Site): Step {
  const { enabled, keep } = site.backup;
  const script = stepScript(snapshotStep("scheduled-backup", "timer", keep));
  return {
    name: "backup",
    sources: withNeeds("recovery/timer"),
    changesHost: true,
    timeoutSeconds: TIMEOUT_SECONDS + 120,
    files: enabled ? units(site) : [],
    bulk: enabled ? { files: [managedFile(SCRIPT, [script.trimEnd()])] } : undefined,
    notes: { "unit.backup": enabled ? digestOf(units(site)) : "off" },
    parameters: { ENABLED: enabled, KEEP: keep },
  };
}
