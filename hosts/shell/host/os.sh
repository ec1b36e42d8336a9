# shellcheck shell=bash
# Prepares the operating system.
# needs: lib/files lib/record lib/services os/data-dir os/family os/kernel os/names os/security os/swap os/sysctl-overrides os/time

PCI_DEVICES=/sys/bus/pci/devices

reload_network_manager() {
  if systemctl is-active --quiet NetworkManager; then systemctl reload NetworkManager; fi
}

keep_gpus_initialised() {
  if ! unit_exists nvidia-persistenced; then
    say "warning: this host has no nvidia-persistenced unit"
    return 0
  fi
  explain_with journal_of nvidia-persistenced
  keep_running nvidia-persistenced
  explain_with
}

has_rdma_device() {
  local device
  for device in "$PCI_DEVICES"/*/infiniband/*; do
    if [[ $(<"${device%/infiniband/*}/vendor") == "0x$RDMA_VENDOR" ]]; then return 0; fi
  done
  return 1
}

time_sync_was_set_up() { [[ -f $(record_path) ]]; }

main() {
  begin_record
  mount_data_dir "$DATA_DIR"
  claim_resolv_conf
  put_group always
  settle copy-resolv-conf copy_resolv_conf
  set_hostname
  if [[ -n $MIRROR_CA ]]; then put_text "$(family ca_path)" "$MIRROR_CA" refresh-trust; fi
  restore_sysctls "${SYSCTLS[@]}"
  raise_limits "${LIMITS[@]}"
  begin_trial time_sync_was_set_up restart_time_sync restart-time-sync
  configure_time "${NTP_SERVERS[@]}"
  drop_untracked
  settle refresh-trust family refresh_trust
  settle reload-network-manager reload_network_manager
  settle restart-time-sync restart_time_sync
  synchronise_time "${NTP_SERVERS[@]}"
  end_trial

  turn_swap_off
  if [[ $FIREWALL == disable ]]; then disable_firewall; fi
  confine_containers
  label_data_dir "$DATA_DIR"
  set_selinux_mode "$SELINUX_MODE"
  # kubelet guards the loopback range with it, where it finds it.
  [[ -f $(record_path) ]] || command -v iptables >/dev/null || try_to_install iptables
  if $HAS_RDMA; then install_rdma_packages; fi
  hold_packages
  load_modules "${MODULES[@]}"
  if [[ $RDMA_VENDOR ]]; then
    wait_for 30 "an RDMA device on the card of vendor $RDMA_VENDOR, whose firmware may have RDMA off" has_rdma_device
  fi
  disable_sysctl_overrides
  set_sysctls "${SYSCTLS[@]}"
  if $HAS_GPU; then keep_gpus_initialised; fi
  write_record
}
