import { TOLERATE_ALL } from "../../config/placement";
import type { Site } from "../../config/site";
import { SWEEPER_IMAGE } from "../../mirror/layout";
import { type HostFile, managedFile } from "../files/host-file";
import { digestOf, type Step, stepScript, withNeeds } from "./step";

const TIMEOUT_SECONDS = 1800;

/** Takes one plain backup on a control plane, and hands back its path. */
export function manualBackupStep(allowStale: boolean): Step {
  return {
    name: "take-backup",
    sources: withNeeds("recovery/take-backup"),
    parameters: { ALLOW_STALE: allowStale },
    changesHost: false,
    timeoutSeconds: TIMEOUT_SECONDS,
  };
}

/** A step that systemd runs on a control plane, with the lines that its two units do not share with others. */
interface Schedule {
  readonly name: string;
  readonly description: string;
  readonly step: Pick<Step, "name" | "parameters">;
  readonly service: readonly string[];
  readonly timer: readonly string[];
}

/** recovery/copy.sh sends the backup into it. */
const COPIER_POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "gpuplane-backup-copy", namespace: "kube-system" },
  spec: {
    nodeName: "@NODE@",
    hostNetwork: true,
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    tolerations: TOLERATE_ALL,
    containers: [
      {
        name: "copy",
        image: SWEEPER_IMAGE,
        command: ["sleep", String(TIMEOUT_SECONDS)],
        // SELinux lets no confined container write there.
        securityContext: { privileged: true },
        volumeMounts: [{ name: "backups", mountPath: "/backups" }],
      },
    ],
    volumes: [{ name: "backups", hostPath: { path: "/var/lib/gpuplane/backups", type: "DirectoryOrCreate" } }],
  },
};

function backups({ backup }: Site): Schedule {
  return {
    name: "backup",
    description: "Back up etcd and the PKI",
    step: {
      name: "scheduled-backup",
      parameters: { KEEP: backup.keep, COPIER_MANIFEST: JSON.stringify(COPIER_POD) },
    },
    // etcd may be on the same disk, and loses its leader when its writes are slow.
    service: ["Nice=10", "IOSchedulingPriority=7"],
    timer: [
      `OnActiveSec=${Math.min(backup.intervalMinutes, 15)}min`,
      `OnUnitActiveSec=${backup.intervalMinutes}min`,
      // A twentieth of the interval, so that the members seldom take theirs together.
      `RandomizedDelaySec=${backup.intervalMinutes * 3}`,
      "AccuracySec=1",
    ],
  };
}

function renewal({ cluster }: Site): Schedule {
  return {
    name: "renew",
    description: "Renew the control plane's certificates",
    step: {
      name: "scheduled-renewal",
      parameters: { RENEW_BEFORE_DAYS: cluster.renewBeforeDays, API_ADDRESS: cluster.apiAddress },
    },
    // The script starts kubelet again itself, unless it is killed.
    service: ["ExecStopPost=/bin/sh -c '[ ! -e /run/gpuplane/restart-owed ] || systemctl start --no-block kubelet'"],
    timer: ["OnCalendar=hourly", "RandomizedDelaySec=600"],
  };
}

function scriptOf({ name, step }: Schedule): HostFile {
  const sources = withNeeds(`recovery/${step.name}`);
  // A renewal takes the host's lock itself, once it is due.
  const script = stepScript({ ...step, sources, changesHost: false, timeoutSeconds: TIMEOUT_SECONDS });
  return managedFile(`/etc/gpuplane/${name}.sh`, [script.trimEnd()]);
}

function unitsOf({ name, description, ...own }: Schedule): HostFile[] {
  const service = [
    "[Unit]",
    `Description=${description}`,
    "After=containerd.service kubelet.service",
    "ConditionPathExists=/etc/kubernetes/manifests/etcd.yaml",
    "",
    "[Service]",
    "Type=oneshot",
    "Environment=LC_ALL=C",
    `ExecStart=/bin/bash /etc/gpuplane/${name}.sh timer 0`,
    `TimeoutStartSec=${TIMEOUT_SECONDS}`,
    ...own.service,
  ];
  const timer = [
    "[Unit]",
    `Description=${description} regularly`,
    "",
    "[Timer]",
    ...own.timer,
    "",
    "[Install]",
    "WantedBy=timers.target",
  ];
  return [
    managedFile(`/etc/systemd/system/gpuplane-${name}.service`, service, "reload-systemd"),
    managedFile(`/etc/systemd/system/gpuplane-${name}.timer`, timer, "reload-systemd"),
  ];
}

/** Installs a control plane's timers. It needs a running etcd, and takes BACKUP_PUBLIC_KEY as a late parameter. */
export function backupStep(site: Site): Step {
  const { enabled, keep } = site.backup;
  const schedules = [...(enabled ? [backups(site)] : []), renewal(site)];
  const units = schedules.flatMap(unitsOf);
  return {
    name: "backup",
    sources: withNeeds("recovery/timer"),
    changesHost: true,
    timeoutSeconds: TIMEOUT_SECONDS + 120,
    files: units,
    bulk: { files: schedules.map(scriptOf) },
    notes: { "unit.backup": digestOf(units) },
    parameters: { ENABLED: enabled, KEEP: keep },
  };
}
