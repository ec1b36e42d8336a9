# shellcheck shell=bash
# RHEL, Rocky, their kin, and openEuler.
# needs: lib/files

DNF_CONF=/etc/dnf/dnf.conf

rhel_ca_path() { echo /etc/pki/ca-trust/source/anchors/gpuplane-mirror.crt; }
rhel_refresh_trust() { update-ca-trust extract; }
rhel_chrony_config() { echo /etc/chrony.conf; }
rhel_chrony_unit() { echo chronyd; }
rhel_rdma_packages() { echo rdma-core; }
rhel_package_of() { if [[ $1 == conntrack ]]; then echo conntrack-tools; else echo "$1"; fi; }

rhel_installed() { rpm --query --quiet "$1"; }

# Only the download has a time limit: rpm must never be cut off.
rhel_install() { timeout 60 dnf install --assumeyes --downloadonly "$@" && dnf install --assumeyes --cacheonly "$@"; }

rhel_unheld() {
  local excluded pattern
  excluded=$(awk '/^\[/ { main = /^\[main\]/ } main && sub(/^exclude(pkgs)?[ \t]*=/, "") { gsub(/[,\t]/, " "); printf " %s ", $0 }' "$DNF_CONF")
  for pattern in 'kernel*' '*nvidia*' 'cuda-drivers*'; do
    [[ $excluded == *" $pattern "* ]] || echo "$pattern"
  done
}

# A second exclude line would replace the owner's, so theirs is extended.
with_excludes() {
  awk -v add="$*" '
    function close_main() { if (main && !done) { print "exclude=" add; done = 1 } }
    /^\[/ { close_main(); main = /^\[main\]/ }
    main && !done && /^exclude(pkgs)?[ \t]*=/ { $0 = $0 " " add; done = 1 }
    { print }
    END { close_main(); if (!done) print "[main]\nexclude=" add }'
}

rhel_hold() { rewrite "$DNF_CONF" - with_excludes "$@"; }
