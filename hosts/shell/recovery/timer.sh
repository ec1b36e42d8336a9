# shellcheck shell=bash
# Installs the backup timer, or removes it and leaves the backups.
# needs: lib/observe lib/files lib/record lib/services

TIMER=gpuplane-backup.timer
SERVICE=gpuplane-backup.service

remove_timer() {
  if unit_exists "$TIMER"; then
    say "removing the backup timer"
    systemctl disable --no-reload "$TIMER"
    systemctl stop "$TIMER"
    systemctl reset-failed "$SERVICE" 2>/dev/null || true
  fi
  drop_untracked
  settle reload-systemd reload_units
}

install_timer() {
  local taken=("$STATE_DIR"/backups/timer-*.tar.gz)
  put_group always
  drop_untracked
  settle reload-systemd reload_units
  explain_with journal_of "$SERVICE"
  # A backup that cannot be taken should show now, not on the day that it is needed.
  if ((${#taken[@]} == 0)) || [[ ! -f $(record_path) ]]; then
    say "taking the first backup"
    systemctl start "$SERVICE"
  fi
  keep_running "$TIMER"
}

main() {
  begin_record
  if $ENABLED; then install_timer; else remove_timer; fi
  write_record
}
