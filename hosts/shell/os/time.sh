# shellcheck shell=bash
# Time sync, with whichever client the host has.
# needs: lib/files lib/services os/family

TIMESYNCD_CONFIG=/etc/systemd/timesyncd.conf.d/gpuplane.conf

time_unit() { if command -v chronyd >/dev/null; then family chrony_unit; else echo systemd-timesyncd; fi; }

# chrony 4 follows no plain server while it has an authenticated one, such as Ubuntu's pools, even one that it cannot reach.
chrony_block() {
  if [[ $(chronyd --version) == *NTS* ]]; then echo "authselectmode ignore"; fi
  printf 'server %s iburst prefer\n' "$@"
}

configure_time() {
  (($#)) || return 0
  if command -v chronyd >/dev/null; then
    put_block "$(family chrony_config)" "$(chrony_block "$@")" restart-time-sync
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

explain_time() {
  journal_of "$(time_unit)"
  if command -v chronyd >/dev/null; then chronyc -n sources && chronyc -n selectdata; fi
}

# Certificates and etcd need the clocks to agree before the node joins.
synchronise_time() {
  (($#)) || return 0
  keep_running "$(time_unit)"
  explain_with explain_time
  wait_for 120 "the clock to follow $*" clock_synchronised
  explain_with
}
