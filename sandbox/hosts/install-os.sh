#!/bin/bash
# Makes a fresh disk into one particular bare host, as an installer would.
# Usage: install-os.sh ROOT HOST_KEY AUTHORIZED_KEY
set -euo pipefail
root=${1:?}
here=$(cd "$(dirname "$0")" && pwd)
bash "$here/install-identity.sh" "$@"
umask 022
cd "$root"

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
