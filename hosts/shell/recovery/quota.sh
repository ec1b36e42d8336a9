# shellcheck shell=bash
# Restored data must fit etcd's quota, or the first write raises the NOSPACE alarm.
# needs: recovery/layout

DEFAULT_QUOTA=$((2 << 30))

etcd_quota() {
  local manifest quota=0
  if manifest=$(manifest_of etcd); then quota=$(sed -n 's/^ *- --quota-backend-bytes=//p' "$manifest"); fi
  echo $((quota > 0 ? quota : DEFAULT_QUOTA))
}

# fits_quota DATABASE: with a quarter to spare.
fits_quota() { (($(stat -c %s "$1") * 5 / 4 < $(etcd_quota))); }

# raise_quota_for DATABASE: while kubelet is stopped.
raise_quota_for() {
  local quota
  ! fits_quota "$1" || return 0
  quota=$((2 * $(stat -c %s "$1")))
  sed -i -e '/^ *- --quota-backend-bytes=/d' -e "s/^\( *- \)etcd\$/&\n\1--quota-backend-bytes=$quota/" "$MANIFESTS/etcd.yaml"
  fits_quota "$1" || fail "etcd's quota could not be raised in $MANIFESTS/etcd.yaml."
  say "warning: the data nearly fills etcd's quota, which is now $((quota >> 20)) MiB. An upgrade takes that back: delete objects and defragment first"
}
