# shellcheck shell=bash
# The backup timer's run.
# needs: recovery/copy recovery/snapshot

# It hands back files, since its first try has a shell of its own.
back_up() {
  take_snapshot timer "$KEEP"
  echo "$SNAPSHOT" >"$WORK/snapshot"
  # etcd is asked, since the API may be away.
  etcdctl member list --command-timeout 30s >"$WORK/members"
}

main() {
  local node
  # In the background, since `set -e` does not hold in a condition.
  back_up &
  if ! wait $!; then
    # A run that restarts containerd or etcd cuts it short, and the next one is hours away.
    say "the backup failed, and is tried once more"
    rm -f "$WORK/cause"
    wait_for 120 "containerd to answer" ctr version
    back_up
  fi
  # What a killed `gpuplane backup` has left. A younger file may be about to be fetched.
  encrypt_plain_backups -mmin +10
  # Other control planes keep sets of their own.
  [[ $(<"$WORK/members") != *$'\n'* ]] || return 0
  node=$(node_for_copies)
  if [[ -n $node ]]; then copy_backup "$(<"$WORK/snapshot")" "$KEEP" "$node"; fi
}
