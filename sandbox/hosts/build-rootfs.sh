#!/bin/bash
# Builds the hosts' root file system in DIR/rootfs, and unpacks the Debian programs that only the mirror serves in
# DIR/tools, so that hosts stay bare.
# Usage: build-rootfs.sh DIR DEBIAN_URL
set -euo pipefail
dir=$1 debian_url=$2

packages=(
  systemd systemd-sysv dbus libpam-systemd openssh-server sudo
  curl ca-certificates tar gzip iproute2 iputils-ping iptables nftables kmod procps util-linux busybox-static
  fish tcsh locales sudo-rs rust-coreutils
)
tools="containernetworking-plugins etcd-client etcd-server"

mkdir -p "$dir/debs" "$dir/tools"
# shellcheck disable=SC2016 # mmdebstrap sets the variable for its hooks
mmdebstrap --mode=root --variant=minbase --include="${packages[*]}" \
  --dpkgopt='force-unsafe-io' --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*/*' \
  --customize-hook="cd '$dir/debs' && "'APT_CONFIG=$MMDEBSTRAP_APT_CONFIG'" apt-get download $tools" \
  trixie "$dir/rootfs" "deb $debian_url trixie main"

for deb in "$dir"/debs/*.deb; do dpkg-deb --extract "$deb" "$dir/tools"; done
rm -r "$dir/debs"
