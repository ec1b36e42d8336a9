# shellcheck shell=bash
# Debian and Ubuntu.

debian_ca_path() { echo /usr/local/share/ca-certificates/gpuplane-mirror.crt; }
debian_refresh_trust() { update-ca-certificates; }
debian_chrony_config() { echo /etc/chrony/chrony.conf; }
debian_chrony_unit() { echo chrony; }
debian_rdma_packages() { echo rdma-core ibverbs-providers; }

debian_installed() { [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Only the download has a time limit: dpkg must never be cut off.
debian_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get install --yes --no-install-recommends --no-remove --no-upgrade)
  timeout 60 "${apt[@]}" --download-only "$@" && "${apt[@]}" --no-download "$@"
}

# debian_driver_packages 1|0: those that are held, or those that are not.
debian_driver_packages() {
  dpkg-query --show --showformat '${db:Status-Want} ${db:Status-Status} ${Package}\n' |
    awk -v held="$1" '($1 == "hold") == held && $2 == "installed" && $3 ~ /^(linux-(image|headers|modules|generic|nvidia)|(lib)?nvidia-|cuda-drivers|nvlsm)/ { print $3 }'
}

debian_held() { debian_driver_packages 1; }
debian_unheld() { debian_driver_packages 0; }
debian_hold() { apt-mark hold "$@"; }
debian_release() { apt-mark unhold "$@"; }
