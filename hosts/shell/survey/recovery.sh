# shellcheck shell=bash
# Reports what backup, restore, renewal and reset need to know of this host. It changes nothing.
# needs: survey/installation lib/etcd recovery/snapshot

is_whole() {
  local name
  for name in "${STATIC_PODS[@]}"; do manifest_of "$name" >/dev/null || return 1; done
  [[ -f $STATE_DIR/records/membership ]]
}

survey() {
  local manifest folder
  shopt -s nullglob
  await_running_step 60
  survey_membership
  survey_certificates
  if [[ -d $STATE_DIR/records ]]; then fact prepared yes; fi
  grep -s '^note' "$STATE_DIR/records/membership"
  if manifest=$(manifest_of kube-apiserver); then image_of "$manifest" | sed 's/.*:/kubernetes\t/'; fi
  if is_whole; then fact whole yes; fi
  if [[ -d $ETCD_PKI ]] && etcd_has_quorum >/dev/null 2>&1; then fact quorum yes; fi
  for folder in "$BACKUP_DIR" "$STATE_DIR"/set-aside/*-backups; do
    if [[ -d $folder ]]; then find "$folder/" -maxdepth 1 -name '*.tar.gz' -printf 'backup\t%p\t%s\t%Ts\n'; fi
  done
}
