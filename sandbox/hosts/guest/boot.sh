#!/bin/bash
# Process 1 of a host until it becomes systemd. Shields the machine's kernel from the host.
# Usage: boot.sh GPU_MODEL RDMA_VENDOR [INIT_ARGUMENT...]
set -euo pipefail
gpu_model=$1 rdma_vendor=$2
shift 2
firmware=$(dirname "$0")

# Covers a kernel file with a plain one, which the host may write to no effect.
cover() {
  local path=$1 content=$2 plain=/run/sandbox/kernel$1
  [[ -e $path ]] || return 0
  mkdir -p "$(dirname "$plain")"
  printf '%s\n' "$content" >"$plain"
  mount --bind "$plain" "$path"
}

# Only the network's settings belong to the host.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys

cover /proc/sys/fs/inotify/max_user_instances 128
cover /proc/sys/fs/inotify/max_user_watches 8192
cover /proc/sys/vm/overcommit_memory 0
cover /proc/sys/vm/panic_on_oom 0
cover /proc/sys/kernel/apparmor_restrict_unprivileged_unconfined 1
cover /proc/sys/kernel/panic 0
cover /proc/sys/kernel/panic_on_oops 0
cover /proc/sys/kernel/keys/root_maxkeys 1000000
cover /proc/sys/kernel/keys/root_maxbytes 25000000
cover /proc/sys/kernel/random/boot_id "$(cat /proc/sys/kernel/random/uuid)"
cover /proc/sysrq-trigger ""
cover /proc/swaps "$(head -n 1 /proc/swaps)"

# kubelet insists on this device. It gets the null device, not the machine's log.
mknod /dev/kmsg c 1 3

# Without the right to reboot, systemd would only exit. This unit tells reset-line.sh to boot the host again.
mkdir -p /run/systemd/system/reboot.target.wants
printf '%s\n' '[Unit]' DefaultDependencies=no Before=umount.target '[Service]' Type=oneshot \
  "ExecStart=/usr/bin/touch $firmware/rebooting" >/run/systemd/system/sandbox-reset.service
ln -s ../sandbox-reset.service /run/systemd/system/reboot.target.wants/

if [[ -e $firmware/fake-hardware.sh ]]; then
  bash "$firmware/fake-hardware.sh" "$gpu_model" "$rdma_vendor"
fi

mount --make-rshared /
exec /sbin/init "$@"
