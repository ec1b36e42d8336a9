# shellcheck shell=bash
# A service's new files are on trial until it works with them. If the step fails first, the old ones are put back.
# needs: lib/record

# Beside the programs, which are linked into it. It outlives a killed step, whose half-made change is not the last good one.
PREVIOUS=/usr/local/.gpuplane-previous
ON_TRIAL=false

# begin_trial WORKS-NOW REVIVE ACTION...: a service that is broken already has nothing to go back to.
# REVIVE starts it on the old files, after which the actions are no longer owed.
begin_trial() {
  [[ -f $PREVIOUS/$STEP/paths ]] || "$1" || return 0
  install -d -m 0700 "$PREVIOUS" "$PREVIOUS/$STEP"
  touch "$PREVIOUS/$STEP/paths"
  ON_TRIAL=true
  undo_with put_previous_back "${@:2}"
}

previous_of() { echo "$PREVIOUS/$STEP/${1//\//%}"; }

is_on_trial() { grep -qxF "$1" "$PREVIOUS/$STEP/paths"; }

# Before a file is replaced by rename, or removed.
keep_previous() {
  $ON_TRIAL && ! is_on_trial "$1" || return 0
  rm -f "$(previous_of "$1")"
  if [[ -e $1 ]]; then ln "$1" "$(previous_of "$1")" 2>/dev/null || cp -p "$1" "$(previous_of "$1")"; fi
  echo "$1" >>"$PREVIOUS/$STEP/paths"
}

put_previous_back() {
  local path copy action
  ON_TRIAL=false
  [[ -s $PREVIOUS/$STEP/paths ]] || { end_trial && return 0; }
  while read -r path; do
    copy=$(previous_of "$path")
    if [[ -e $copy ]]; then replace_file "$copy" "$path" "$(stat -c %a "$copy")"; else rm -f "$path"; fi
  done <"$PREVIOUS/$STEP/paths"
  "$1"
  for action in "${@:2}"; do settle "$action" true; done
  end_trial
  echo "What ran before is back. Fix the stack file and run again."
}

end_trial() {
  ON_TRIAL=false
  undo_with
  rm -rf "${PREVIOUS:?}/$STEP"
}
