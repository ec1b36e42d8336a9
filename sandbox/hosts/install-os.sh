#!/bin/bash
# Makes a fresh disk into one particular bare host, as an installer would.
# Usage: install-os.sh ROOT HOST_KEY AUTHORIZED_KEY
set -euo pipefail
root=${1:?} host_key=$2 authorized_key=$3
here=$(cd "$(dirname "$0")" && pwd)
umask 022
cd "$root"

tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
ln -sf /etc/machine-id var/lib/dbus/machine-id
echo debian >etc/hostname
printf '127.0.0.1\tlocalhost\n127.0.1.1\tdebian\n::1\tlocalhost ip6-localhost ip6-loopback\n' >etc/hosts
rm -f etc/resolv.conf
: >etc/resolv.conf

rm -f etc/ssh/ssh_host_*
install -m 600 "$host_key" etc/ssh/ssh_host_ed25519_key
install -m 644 "$host_key.pub" etc/ssh/ssh_host_ed25519_key.pub
echo "HostKey /etc/ssh/ssh_host_ed25519_key" >etc/ssh/sshd_config.d/10-host-key.conf
install -d -m 700 root/.ssh
install -m 600 "$authorized_key" root/.ssh/authorized_keys

mkdir -p var/log/journal etc/systemd/journald.conf.d
printf '[Journal]\nStorage=persistent\nReadKMsg=no\nAudit=\nSystemMaxUse=200M\n' >etc/systemd/journald.conf.d/sandbox.conf

# These would act on the machine's kernel or consoles, or reach for the internet.
for unit in systemd-binfmt.service proc-sys-fs-binfmt_misc.{automount,mount} systemd-journald-audit.socket \
  sys-kernel-{config,debug,tracing}.mount systemd-pstore.service getty.target fstrim.timer apt-daily{,-upgrade}.timer; do
  ln -sf /dev/null "etc/systemd/system/$unit"
done

install -m 755 "$here/guest/swap.sh" usr/sbin/swapon
install -m 755 "$here/guest/swap.sh" usr/sbin/swapoff

# A host cannot load modules. To modprobe, those that the sandbox requires of the machine are built in.
modules=usr/lib/modules/$(uname -r)
mkdir -p "$modules"
printf 'kernel/%s.ko\n' fs/overlayfs/overlay net/bridge/{bridge,br_netfilter} >"$modules/modules.builtin"
touch "$modules"/modules.{order,builtin.modinfo}
chroot . /usr/sbin/depmod
