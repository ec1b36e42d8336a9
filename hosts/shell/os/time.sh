# shellcheck shell=bash
# Time sync, with whichever client the host has.

TIMESYNCD_CONFIG=/etc/systemd/timesyncd.conf.d/gpuplane.conf

time_unit() { if command -v chronyd >/dev/null; then family chrony_unit; else echo systemd-timesyncd; fi; }

configure_time() {
  (($#)) || return 0
  if command -v chronyd >/dev/null; then
    put_block "$(family chrony_config)" "$(printf 'server %s iburst\n' "$@")" restart-time-sync
  else
    put_text "$TIMESYNCD_CONFIG" $'[Time]\nNTP=\n'"NTP=$*"$'\n' restart-time-sync
  fi
}

restart_time_sync() { restart_unit "$(time_unit)"; }

clock_synchronised() {
  if command -v chronyd >/dev/null; then
    chronyc waitsync 1 1
  else
    [[ $(timedatectl show --property NTPSynchronized --value) == yes ]]
  fi
}

# Certificates and etcd need the clocks to agree before the node joins.
synchronise_time() {
  (($#)) || return 0
  enable_unit "$(time_unit)"
  track running "$(time_unit)"
  start_unit "$(time_unit)"
  explain_with journal_of "$(time_unit)"
  wait_for 120 "the clock to follow $*" clock_synchronised
  explain_with
}
