# shellcheck shell=bash
# Time sync, with whichever client the host has. On a node that serves time, NTP_CLIENTS is the range that may ask.
# needs: lib/files lib/services os/family

TIMESYNCD_CONFIG=/etc/systemd/timesyncd.conf.d/gpuplane.conf

time_unit() { if command -v chronyd >/dev/null; then family chrony_unit; else echo systemd-timesyncd; fi; }

# chrony 4 follows no plain server while it has an authenticated one, such as Ubuntu's pools, even one that it cannot reach.
chrony_block() {
  # Its own clock counts only while it follows no other.
  if [[ $NTP_CLIENTS ]]; then printf 'allow %s\nlocal stratum 10\n' "$NTP_CLIENTS"; fi
  (($#)) || return 0
  if [[ $(chronyd --version) == *NTS* ]]; then echo "authselectmode ignore"; fi
  printf 'server %s iburst prefer\n' "$@"
}

configure_time() {
  [[ $*$NTP_CLIENTS ]] || return 0
  if command -v chronyd >/dev/null; then
    put_block "$(family chrony_config)" "$(chrony_block "$@")" restart-time-sync
  elif (($#)); then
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

serves_time() { [[ $(ss --no-header --listening --udp --numeric 'sport = :123') ]]; }

# Certificates and etcd need the clocks to agree before the node joins.
synchronise_time() {
  [[ $*$NTP_CLIENTS ]] || return 0
  keep_running "$(time_unit)"
  explain_with explain_time
  if [[ $NTP_CLIENTS ]]; then wait_for 30 "chrony to listen on port 123, which a port line in its config may prevent" serves_time; fi
  if (($#)); then wait_for 120 "the clock to follow $*" clock_synchronised; fi
  explain_with
}
