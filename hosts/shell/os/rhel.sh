# shellcheck shell=bash
# RHEL, Rocky, their kin, and openEuler.
# needs: lib/files

DNF_CONF=/etc/dnf/dnf.conf

rhel_ca_path() { echo /etc/pki/ca-trust/source/anchors/gpuplane-mirror.crt; }
rhel_refresh_trust() { update-ca-trust extract; }
rhel_chrony_config() { echo /etc/chrony.conf; }
rhel_chrony_unit() { echo chronyd; }
rhel_rdma_packages() { echo rdma-core; }

rhel_installed() { rpm --query --quiet "$1"; }

# Only the download has a time limit: rpm must never be cut off.
rhel_install() { timeout 60 dnf install --assumeyes --downloadonly "$@" && dnf install --assumeyes --cacheonly "$@"; }

# rhel_driver_patterns 1|0: those that are excluded, or those that are not.
rhel_driver_patterns() {
  local excluded pattern
  excluded=$(awk '/^\[/ { main = /^\[main\]/ } main && sub(/^exclude(pkgs)?[ \t]*=/, "") { gsub(/[,\t]/, " "); printf " %s ", $0 }' "$DNF_CONF")
  for pattern in 'kernel*' '*nvidia*' 'cuda-drivers*'; do
    if [[ $excluded == *" $pattern "* ]]; then echo "1 $pattern"; else echo "0 $pattern"; fi
  done | sed -n "s/^$1 //p"
}

rhel_held() { rhel_driver_patterns 1; }
rhel_unheld() { rhel_driver_patterns 0; }

# A second exclude line would replace the owner's, so theirs is extended.
with_excludes() {
  awk -v add="$*" '
    function close_main() { if (main && !done) { print "exclude=" add; done = 1 } }
    /^\[/ { close_main(); main = /^\[main\]/ }
    main && !done && /^exclude(pkgs)?[ \t]*=/ { $0 = $0 " " add; done = 1 }
    { print }
    END { close_main(); if (!done) print "[main]\nexclude=" add }'
}

# Each goes once, so that it stays if the owner has added it too. The rest of the line is kept as it is.
without_excludes() {
  awk -v drop="$*" '
    BEGIN { count = split(drop, patterns, " ") }
    /^\[/ { main = /^\[main\]/ }
    main && match($0, /^exclude(pkgs)?[ \t]*=/) {
      key = substr($0, 1, RLENGTH); value = substr($0, RLENGTH + 1); changed = 0
      for (i = 1; i <= count; i++) {
        words = " " value " "; gsub(/[,\t]/, " ", words)
        if (gone[i] || !(at = index(words, " " patterns[i] " "))) continue
        value = at == 1 ? substr(value, length(patterns[i]) + 2) : substr(value, 1, at - 2) substr(value, at + length(patterns[i]))
        gone[i] = changed = 1
      }
      if (changed && value !~ /[^ \t,]/) next
      $0 = key value
    }
    { print }'
}

rhel_hold() { rewrite "$DNF_CONF" - with_excludes "$@"; }
rhel_release() { rewrite "$DNF_CONF" - without_excludes "$@"; }
