# shellcheck shell=bash
# The backup timer's run.
# needs: recovery/copy recovery/snapshot

main() {
  local members node
  take_snapshot timer "$KEEP"
  # What a killed `gpuplane backup` has left. A younger file may be about to be fetched.
  encrypt_plain_backups -mmin +10
  # etcd is asked, since the API may be away. Other control planes keep sets of their own.
  members=$(etcdctl member list --command-timeout 30s)
  [[ $members != *$'\n'* ]] || return 0
  node=$(node_for_copies)
  if [[ -n $node ]]; then copy_backup "$SNAPSHOT" "$KEEP" "$node"; fi
}
