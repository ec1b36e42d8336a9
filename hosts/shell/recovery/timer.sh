# shellcheck shell=bash
# Installs the backups' key, the renewal's timer and the backup's. Without that one, the backups stay.
# needs: lib/observe lib/files lib/record lib/services recovery/snapshot

TIMER=gpuplane-backup.timer
SERVICE=gpuplane-backup.service

# A restore has no key to give, and has brought the backup's own.
put_backup_key() {
  if [[ -n ${BACKUP_PUBLIC_KEY:-} ]]; then
    put_text "$BACKUP_KEY" "$BACKUP_PUBLIC_KEY"
  elif [[ -f $BACKUP_KEY ]]; then
    track file "$BACKUP_KEY"
  fi
}

stop_backup_timer() {
  unit_exists "$TIMER" || return 0
  say "removing the backup timer"
  systemctl disable --root=/ "$TIMER"
  systemctl stop "$TIMER"
  systemctl reset-failed "$SERVICE" 2>/dev/null || true
}

# Those for an earlier key do not count: that key may have gone with its stack.
has_usable_backup() {
  local file header
  [[ -f $BACKUP_KEY && -f $(record_path) ]] || return 1
  header=$(encryption_header) || return 1
  for file in "$BACKUP_DIR"/timer-*.tar.gz; do
    if cmp -s <(head -n 1 "$file") - <<<"$header"; then return 0; fi
  done
  return 1
}

# A backup that cannot be taken should show now, not on the day that it is needed.
take_first_backup() {
  say "taking the first backup"
  explain_with journal_of "$SERVICE"
  touch "$WORK/began"
  systemctl start "$SERVICE" && return 0
  [[ -n $(find "$BACKUP_DIR" -name 'timer-*.tar.gz' -newer "$WORK/began") ]] || fail "The first backup failed."
  say "warning: the backup was taken, but not copied to another node; $LOG_DIR/scheduled-backup.log says why"
}

main() {
  begin_record
  put_backup_key
  $ENABLED || stop_backup_timer
  put_group always
  drop_untracked
  settle reload-systemd reload_units
  keep_running gpuplane-renew.timer
  encrypt_plain_backups
  if $ENABLED; then
    has_usable_backup || take_first_backup
    keep_running "$TIMER"
  fi
  write_record
}
