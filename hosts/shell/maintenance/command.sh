# shellcheck shell=bash
# Runs the operator's command, with our package holds lifted.
# needs: os/family

# Nobody is there to answer. Edited configuration files stay, and no service is restarted behind the command's back.
COMMAND_ENVIRONMENT=(HOME=/root USER=root LOGNAME=root DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  'DPKG_FORCE=security-mac,downgrade,confdef,confold' UCF_FORCE_CONFFOLD=1)

# dpkg and rpm must never be cut off. So the command has a session of its own, out of the time limit's reach, and writes
# to a file, not to the connection. Its parent keeps the host's lock until it ends; a daemon that it starts does not.
run_apart() {
  local log=$LOG_DIR/maintenance-command.log job status=0
  printf '%s\n' "$COMMAND" >"$WORK/command"
  : >"$log"
  # shellcheck disable=SC2016 # the inner shell expands it
  setsid --wait env "${COMMAND_ENVIRONMENT[@]}" bash -c 'bash "$1" 9>&-; exit' bash "$WORK/command" >>"$log" 2>&1 3>&- 4>&- &
  job=$!
  tail --lines +1 --follow --pid "$job" "$log" >&4 || true
  wait "$job" || status=$?
  # Its last line may lack its end.
  say ""
  ((status == 0)) || fail "The command ended with status $status. Its output is in $log."
}

run_without_holds() {
  local left
  undo_with hold_packages
  release_packages
  left=$(family held | tr '\n' ' ')
  [[ -z $left ]] || say "these stay held, since gpuplane has no note of holding them: $left"
  say "running the command"
  run_apart
  undo_with
  hold_packages
}
