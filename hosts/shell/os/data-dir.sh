# shellcheck shell=bash
# Mounts the folders of a node's dataDir where containerd and kubelet keep their data.
# needs: lib/data-dir lib/files lib/record lib/services

# mount_data_dir DATA-DIR, which may be empty. No waiver lets it hide or abandon data.
mount_data_dir() {
  local name state
  for name in "${DATA_NAMES[@]}"; do
    state=$(data_state "$name" "$1")
    [[ $state =~ ^(there|unmounted|new)$ ]] || fail "The data of $name cannot be kept in ${1:-$USUAL_DATA_DIR} ($state). The check data-dir says why."
  done
  [[ $1 ]] || return 0
  # Before the units, so that a unit without its folder means a missing disk.
  for name in "${DATA_NAMES[@]}"; do [[ -d $1/$name ]] || mkdir -m 0711 "$1/$name"; done
  put_group data-dir
  settle reload-systemd reload_units
  for name in "${DATA_NAMES[@]}"; do
    explain_with journal_of "$(data_unit "$name")"
    track running "$(data_unit "$name")"
    start_unit "$(data_unit "$name")"
  done
  explain_with
}

# The folders were made with the SELinux label of their disk.
label_data_dir() {
  if [[ $1 ]] && command -v restorecon >/dev/null; then restorecon "${DATA_NAMES[@]/#/$USUAL_DATA_DIR/}"; fi
}
