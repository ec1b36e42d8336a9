#!/bin/bash
# Gives a fresh disk what an installer gives any machine: an id, a name and SSH keys.
# Usage: install-identity.sh ROOT HOST_KEY AUTHORIZED_KEY
set -euo pipefail
root=${1:?} host_key=$2 authorized_key=$3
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
