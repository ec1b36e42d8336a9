# shellcheck shell=bash
# Reports whether this host is ours, and whether anything has taken it out. It changes nothing.
# needs: survey/installation lib/api maintenance/state

survey() {
  local file
  shopt -s nullglob
  await_running_step "$BUSY_SECONDS"
  # A leaving node is drained from a control plane, under a lock of its own.
  for file in /run/gpuplane/release-*.lock; do flock --shared --nonblock "$file" true || fact busy yes; done
  survey_membership
  grep -s '^note' "$STATE_DIR/records/membership"
  for file in "$STATE_DIR"/owed/*; do fact owed "${file##*/}"; done
  fact boot "$(<"$BOOT_ID")"
  if reboot_is_due; then fact rebooting yes; fi
  if [[ -f $ADMIN_CONF ]] && api_ready &>/dev/null; then fact api yes; fi
}
