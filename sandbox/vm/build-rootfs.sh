#!/bin/bash
# Builds the guest's root file system in DIR: a Debian server with its own kernel, as the archive configures it.
# Usage: build-rootfs.sh DIR DEBIAN_URL [MORE_PACKAGES...]
set -euo pipefail
dir=$1 debian_url=$2
shift 2

packages=(
  linux-image-cloud-amd64 dbus libpam-systemd e2fsprogs openssh-server sudo curl ca-certificates
  apparmor firewalld chrony "$@"
)
mmdebstrap --mode=root --variant=important --include="${packages[*]}" \
  --dpkgopt='force-unsafe-io' --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*/*' \
  trixie "$dir" "deb $debian_url trixie main"
