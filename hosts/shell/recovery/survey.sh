# shellcheck shell=bash
# Reports what backup, restore, renewal and reset need to know of this host. It changes nothing.
# needs: lib/observe lib/etcd lib/standing recovery/certificates recovery/layout recovery/snapshot

is_whole() {
  local name
  for name in "${STATIC_PODS[@]}"; do manifest_of "$name" >/dev/null || return 1; done
  [[ -f $STATE_DIR/records/membership ]]
}

survey() {
  local manifest folder
  shopt -s nullglob
  printf '%s\t%s\n' standing "$(standing)" now "$(date +%s)"
  kubernetes_traces | sed 's/^/trace\t/'
  if [[ -f $CLUSTER_CA ]]; then printf 'ca\t%s\n' "$(digest_of <"$CLUSTER_CA")"; fi
  if [[ -d $STATE_DIR/records ]]; then echo prepared; fi
  if [[ -f $STATE_DIR/cleaning ]]; then echo cleaning; fi
  if [[ -e /run/gpuplane/host.lock ]]; then flock --shared --wait 60 /run/gpuplane/host.lock true || echo busy; fi
  grep -s '^note' "$STATE_DIR/records/membership"
  if [[ -f $UNDER_WAY ]]; then printf 'restoring\t%s\n' "$(<"$UNDER_WAY")"; fi
  if manifest=$(manifest_of kube-apiserver); then image_of "$manifest" | sed 's/.*:/kubernetes\t/'; fi
  if is_whole; then echo whole; fi
  if [[ -d $ETCD_PKI ]] && etcd_has_quorum >/dev/null 2>&1; then echo quorum; fi
  certificate_expiries | sed 's/ /\t/; s/^/expiry\t/'
  for folder in "$BACKUP_DIR" "$STATE_DIR"/set-aside/*-backups; do
    if [[ -d $folder ]]; then find "$folder/" -maxdepth 1 -name '*.tar.gz' -printf 'backup\t%p\t%s\t%Ts\n'; fi
  done
}
