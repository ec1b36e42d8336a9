# shellcheck shell=bash
# Prepares the operating system.

reload_network_manager() {
  if systemctl is-active --quiet NetworkManager; then systemctl reload NetworkManager; fi
}

keep_gpus_initialised() {
  if ! unit_exists nvidia-persistenced; then
    say "warning: this host has no nvidia-persistenced unit"
    return 0
  fi
  enable_unit nvidia-persistenced
  track running nvidia-persistenced
  explain_with journal_of nvidia-persistenced
  start_unit nvidia-persistenced
  explain_with
}

main() {
  begin_record
  put_group always
  set_hostname
  ensure_resolv_conf
  if [[ -n $MIRROR_CA ]]; then put_text "$(family ca_path)" "$MIRROR_CA" refresh-trust; fi
  raise_limits "${LIMITS[@]}"
  configure_time "${NTP_SERVERS[@]}"
  drop_untracked
  settle refresh-trust family refresh_trust
  settle reload-network-manager reload_network_manager
  settle restart-time-sync restart_time_sync

  turn_swap_off
  if [[ $FIREWALL == disable ]]; then disable_firewall; fi
  confine_containers
  set_selinux_mode "$SELINUX_MODE"
  [[ -f $(record_path) ]] || install_missing_tools "${USEFUL_TOOLS[@]}"
  if $HAS_RDMA; then install_rdma_packages; fi
  if $HOLD_PACKAGES; then hold_packages; fi
  load_modules "${MODULES[@]}"
  set_sysctls "${SYSCTLS[@]}"
  if $HAS_GPU; then keep_gpus_initialised; fi
  synchronise_time "${NTP_SERVERS[@]}"
  write_record
}
