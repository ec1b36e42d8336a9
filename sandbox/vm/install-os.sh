#!/bin/bash
# Installs ROOTFS on the disks DIR/root.img and DIR/swap.img. Run it in a mount namespace of its own.
# Usage: install-os.sh DIR ROOTFS ADDRESS/PREFIX GATEWAY HOST_KEY AUTHORIZED_KEY
set -euo pipefail
dir=${1:?} rootfs=$2 address=$3 gateway=$4
shift 4
root=$dir/install/root
umask 022

mkdir -p "$dir"/install
mount --types tmpfs install "$dir/install"
cp --archive "$rootfs" "$root"
bash "$(dirname "$0")/../hosts/install-identity.sh" "$root" "$@"

printf '%s\n' "LABEL=root / ext4 errors=remount-ro 0 1" "LABEL=swap none swap sw 0 0" >"$root/etc/fstab"
printf '%s\n' "auto enp0s1" "iface enp0s1 inet static" "  address $address" "  gateway $gateway" \
  >"$root/etc/network/interfaces.d/enp0s1"

# QEMU forgets its address translations at every switch between processes, so these make switches rare.
mkdir -p "$root/etc/systemd/system.conf.d"
printf '%s\n' "[Manager]" "TimerSlackNSec=4ms" >"$root/etc/systemd/system.conf.d/emulation.conf"
# A unit, since SELinux keeps systemd-tmpfiles out of debugfs.
cat >"$root/etc/systemd/system/emulation.service" <<'EOF'
[Service]
Type=oneshot
ExecStart=/bin/sh -ec 'cd /sys/kernel/debug/sched; echo NO_WAKEUP_PREEMPTION >features; echo 20000000 >base_slice_ns'
EOF
ln --symbolic ../emulation.service "$root/etc/systemd/system/multi-user.target.wants/"

if [[ -e $root/etc/selinux/config ]]; then
  sed -i 's/^SELINUX=.*/SELINUX=enforcing/' "$root/etc/selinux/config"
  chroot "$root" /usr/sbin/setfiles -F -m /etc/selinux/default/contexts/files/file_contexts /
fi

truncate --size 512M "$dir/swap.img"
chmod 600 "$dir/swap.img"
mkswap --quiet --label swap "$dir/swap.img"
mke2fs -q -F -t ext4 -L root -E lazy_itable_init=0 -d "$root" "$dir/root.img.draft" 40G
mv "$dir/root.img.draft" "$dir/root.img"
