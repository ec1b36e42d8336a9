# shellcheck shell=bash
# Backups on a control plane. One appears under its final name only when it has been verified. docs/recovery.md has the format.
# needs: lib/api lib/encryption lib/etcd recovery/backup-key

BACKUP_DIR=/var/lib/gpuplane/backups
BACKUP_FORMAT=1
# What all control planes share. Everything else in the PKI can be made again from these.
SHARED_PKI=(ca.crt ca.key sa.key sa.pub front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key)

image_of() { sed -n 's/^ *image: //p' "$1"; }

# etcd_tool IMAGE FOLDER COMMAND...: in a container of its own, so that it needs no running etcd and fills no disk of etcd's.
etcd_tool() {
  local mounts=(--mount "type=bind,src=$2,dst=$2,options=rbind:rw")
  if [[ -d $ETCD_PKI ]]; then mounts+=(--mount "type=bind,src=$ETCD_PKI,dst=$ETCD_PKI,options=rbind:ro"); fi
  CONTAINERD_SUPPRESS_DEPRECATION_WARNINGS=1 ctr --namespace k8s.io run --rm --net-host "${mounts[@]}" \
    "$1" "gpuplane-$3-$$-$RANDOM" "${@:3}" </dev/null
}

# etcd_utility IMAGE FOLDER ARGUMENT...: an image of etcd 3.5 may lack etcdutl, whose commands its etcdctl still has.
etcd_utility() {
  local program=etcdutl
  etcd_tool "$1" "$2" etcdutl version >/dev/null 2>&1 || program=etcdctl
  etcd_tool "$1" "$2" "$program" "${@:3}"
}

# require_room FOLDER BYTES
require_room() {
  local free
  free=$(df --output=avail --block-size 1 "$1" | tail -n 1)
  ((free > $2)) || fail "$1 has $((free >> 20)) MiB free, and etcd's snapshot needs $(($2 >> 20)) MiB. Make room there."
}

# A full database still has its quorum, and needs a backup more than most.
etcd_has_quorum() {
  curl --disable --silent --show-error --fail --max-time 5 --cacert "$ETCD_PKI/ca.crt" --cert "$ETCD_PKI/healthcheck-client.crt" \
    --key "$ETCD_PKI/healthcheck-client.key" 'https://127.0.0.1:2379/health?exclude=NOSPACE'
}

# etcd ends a snapshot with the SHA-256 of all before it.
snapshot_is_whole() {
  [[ $(head -c -32 "$1" | sha256sum | cut -c 1-64) == "$(tail -c 32 "$1" | od -An -v -tx1 | tr -d ' \n')" ]]
}

# describe_backup LABEL REVISION MEMBERS
describe_backup() {
  local manifests=/etc/kubernetes/manifests
  printf '%s\t%s\n' format "$BACKUP_FORMAT" label "$1" time "$(date +%s)" node "$(uname -n)" revision "$2" \
    kubernetes "$(image_of $manifests/kube-apiserver.yaml | sed 's/.*://')" etcd "$(image_of $manifests/etcd.yaml)" \
    containerd "$(containerd --version | cut -d ' ' -f 3)"
  awk -F ', ' '{ gsub(/^https:\/\/|:[0-9]+$/, "", $4); print "member\t" $4 }' <<<"$3"
}

# fill_from_foreign_cluster FOLDER: one that has yet to be taken over keeps these two elsewhere.
fill_from_foreign_cluster() {
  local keys
  kube --namespace kube-system get configmap kubeadm-config --output 'jsonpath={.data.ClusterConfiguration}' >"$1/kubeadm-init.yaml" ||
    fail "The API did not give the ConfigMap kube-system/kubeadm-config, which a backup needs."
  keys=$(encryption_in_use)
  if [[ -n $keys ]]; then cp "$keys" "$1/pki/${ENCRYPTION##*/}"; fi
}

# fill_backup LABEL FOLDER
fill_backup() {
  local image status members file client
  image=$(image_of /etc/kubernetes/manifests/etcd.yaml)
  client=(etcdctl --dial-timeout 30s --endpoints https://127.0.0.1:2379 --cacert "$ETCD_PKI/ca.crt"
    --cert "$ETCD_PKI/healthcheck-client.crt" --key "$ETCD_PKI/healthcheck-client.key")
  etcd_tool "$image" "$2" "${client[@]}" snapshot save "$2/snapshot.db" || fail "etcd gave no snapshot."
  snapshot_is_whole "$2/snapshot.db" || fail "etcd's snapshot does not match its own checksum."
  status=$(etcd_utility "$image" "$2" snapshot status --write-out json "$2/snapshot.db") || fail "etcdutl cannot read the snapshot."
  [[ $status =~ \"revision\":([0-9]+) ]] || fail "etcdutl found no revision in the snapshot."
  status=${BASH_REMATCH[1]}
  # Without a quorum there is no list. A busy etcd may need longer than etcdctl's own 5 s.
  members=$(etcd_tool "$image" "$2" "${client[@]}" member list --command-timeout 30s) || ${ALLOW_STALE:-false} || fail "etcd did not list its members."
  describe_backup "$1" "$status" "$members" >"$2/info"
  for file in "${SHARED_PKI[@]}"; do
    [[ -s /etc/kubernetes/pki/$file ]] || fail "/etc/kubernetes/pki/$file is missing, and a backup without it restores nothing."
  done
  cp -RL /etc/kubernetes/pki "$2/"
  if [[ -f /etc/gpuplane/kubeadm-init.yaml ]]; then cp /etc/gpuplane/kubeadm-init.yaml "$2/"; else fill_from_foreign_cluster "$2"; fi
  (cd "$2" && find info kubeadm-init.yaml pki snapshot.db -type f -print0 | sort -z | xargs -0 sha256sum >SHA256SUMS)
}

# prune_backups LABEL KEEP: names sort by time. The newest by name may be older than SNAPSHOT, after a clock was put back.
prune_backups() {
  local file kept=1
  while read -r file; do
    [[ $file != "$SNAPSHOT" ]] || continue
    if ((kept++ >= $2)); then rm "$file"; fi
  done < <(find "$BACKUP_DIR" -maxdepth 1 -name "$1-????????T??????Z.tar.gz" | sort -r)
}

# Sets the caller's `lock`.
lock_backups() {
  install -d -m 0700 "${BACKUP_DIR%/*}" "$BACKUP_DIR"
  exec {lock}<"$BACKUP_DIR"
  flock --wait 600 "$lock" || fail "Another backup has been running on this host for 10 minutes."
}

# encrypt_plain_backups [FIND-TEST...]: each keeps its name and its time. Those that a reset has set aside are listed too.
encrypt_plain_backups() {
  local file draft lock
  [[ -f $BACKUP_KEY ]] || return 0
  lock_backups
  rm -rf "$BACKUP_DIR/.draft"
  while read -r file; do
    ! is_encrypted "$file" || continue
    say "encrypting $file"
    draft=${file%/*}/.encrypted
    require_room "${file%/*}" "$(stat -c %s "$file")"
    encrypt_backup "$file" "$draft"
    touch --reference "$file" "$draft"
    sync --data "$draft"
    mv -fT "$draft" "$file"
  done < <(find "$BACKUP_DIR/" "${BACKUP_DIR%/*}"/set-aside/*-backups/ -maxdepth 1 -type f -name '*-????????T??????Z.tar.gz' "$@")
  exec {lock}<&-
}

# take_snapshot LABEL [KEEP]: leaves the file's path in SNAPSHOT. It is plain if PLAIN is true, or until the host has a key.
take_snapshot() {
  local draft=$BACKUP_DIR/.draft lock
  lock_backups
  ${ALLOW_STALE:-false} || wait_for 60 "this node's etcd to have a quorum, without which its data may be stale" etcd_has_quorum
  rm -rf "$draft"
  require_room "$BACKUP_DIR" $((3 * $(stat -c %s /var/lib/etcd/member/snap/db)))
  install -d -m 0700 "$draft"
  say "taking a snapshot of etcd"
  fill_backup "$1" "$draft"
  if [[ $(etcdctl alarm list 2>/dev/null) == *NOSPACE* ]]; then
    say "warning: etcd's NOSPACE alarm is up, and the cluster takes no writes. This backup can be restored all the same"
  fi
  tar --create --directory "$draft" --use-compress-program 'gzip -1' --file "$draft/archive" SHA256SUMS info kubeadm-init.yaml pki snapshot.db
  tar --compare --gzip --directory "$draft" --file "$draft/archive" || fail "The backup does not read back as it was written."
  if [[ -f $BACKUP_KEY ]] && ! ${PLAIN:-false}; then
    rm "$draft/snapshot.db"
    encrypt_backup "$draft/archive" "$draft/encrypted"
    mv -fT "$draft/encrypted" "$draft/archive"
  fi
  chmod 0600 "$draft/archive"
  sync --data "$draft/archive"
  SNAPSHOT=$BACKUP_DIR/$1-$(date --utc +%Y%m%dT%H%M%SZ).tar.gz
  mv -fT "$draft/archive" "$SNAPSHOT"
  rm -rf "$draft"
  prune_backups "$1" "${2:-3}"
  exec {lock}<&-
  say "saved $SNAPSHOT"
}
