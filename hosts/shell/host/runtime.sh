# shellcheck shell=bash
# Installs containerd, runc, the CNI plugins and crictl, and points containerd at the mirror.
# needs: lib/observe lib/download lib/drain lib/files lib/mirror lib/programs lib/record lib/services

CONFIG=/etc/containerd/config.toml
CONTAINERD_PROGRAMS=(containerd containerd-shim-runc-v2 ctr)
CNI_PROGRAMS=/opt/cni/bin
CNI_CONFIGS=/etc/cni/net.d

stage_programs() {
  is_current drain.containerd "${CONTAINERD_PROGRAMS[@]/#//usr/local/bin/}" || stage_containerd "${NOTES[drain.containerd]}"
  is_current drain.runc /usr/local/sbin/runc || stage_runc "${NOTES[drain.runc]}"
  is_current crictl /usr/local/bin/crictl || stage_crictl "${NOTES[crictl]}"
  if note_changed cniPlugins || [[ ! -e $CNI_PROGRAMS/loopback ]]; then stage_cni "${NOTES[cniPlugins]}"; fi
}

revive_containerd() {
  local unit=/etc/systemd/system/containerd.service
  if is_on_trial "$unit"; then reload_units; fi
  if is_on_trial "$unit" || is_on_trial "$CONFIG" || is_on_trial /usr/local/bin/containerd; then restart_unit containerd; fi
}

# Cilium's containers write here as a root without the right to override permissions.
own_folder() {
  track folder "$1"
  [[ $(observe folder "$1") != "root's" ]] || return 0
  mkdir -p "$1"
  chown "$EUID" "$1"
  chmod 0755 "$1"
}

install_programs() {
  local plugin containerd=$PREPARED/containerd-${NOTES[drain.containerd]}/bin
  install_program "$containerd/containerd" /usr/local/bin/containerd restart-containerd
  install_program "$containerd/containerd-shim-runc-v2" /usr/local/bin/containerd-shim-runc-v2
  install_program "$containerd/ctr" /usr/local/bin/ctr
  install_program "$PREPARED/runc-${NOTES[drain.runc]}/runc" /usr/local/sbin/runc
  install_program "$PREPARED/crictl-${NOTES[crictl]}/crictl" /usr/local/bin/crictl
  own_folder "$CNI_PROGRAMS"
  own_folder "$CNI_CONFIGS"
  # Cilium and the Network Operator put their own builds into this folder, so its content is not ours to watch.
  for plugin in "$PREPARED/cni-${NOTES[cniPlugins]}"/*; do
    if [[ -f $plugin && -x $plugin ]]; then replace_file "$plugin" "$CNI_PROGRAMS/${plugin##*/}" 0755; fi
  done
  track present "$CNI_PROGRAMS/loopback"
  unstage containerd runc crictl cni
}

runtime_table() { awk '/^ *\[/ { inside = /io\.containerd\.cri\.v1\.runtime/ } inside' <<<"$1"; }

owe_for_new_settings() {
  local old new
  old=$(own_containerd_settings "$CONFIG") || old=""
  new=$(own_containerd_settings "$WORK/config.toml")
  [[ $old == "$new" ]] || owe restart-containerd
  # The drop-in is a copy of the old table, and wins over the new one. The toolkit copies the table again when it starts.
  [[ -f $NVIDIA_DROP_IN && $(runtime_table "$old") != "$(runtime_table "$new")" ]] || return 0
  owe restart-nvidia-toolkit
  keep_previous "$NVIDIA_DROP_IN"
  rm "$NVIDIA_DROP_IN"
}

has_nvidia_runtime() { [[ -f $NVIDIA_DROP_IN && $(crictl info) == *'"nvidia"'* ]]; }

restart_nvidia_toolkit() {
  local toolkit
  toolkit=$(crictl ps --quiet --name '^nvidia-container-toolkit')
  [[ -n $toolkit ]] || return 0
  say "restarting NVIDIA's container toolkit"
  # On its way out it restarts containerd, which cuts this call off.
  crictl stop --timeout 30 "$toolkit" 2>/dev/null || true
  wait_for 360 "NVIDIA's container toolkit to give containerd its runtimes again" has_nvidia_runtime
}

install_config() {
  track containerd_config "$CONFIG" restart-containerd
  mkdir -p /etc/containerd/conf.d
  replace_file "$WORK/config.toml" "$STATE_DIR/containerd-config.toml" 0600
  [[ $(observe containerd_config "$CONFIG") != ours ]] || return 0
  say "writing $CONFIG"
  grep -qsF /etc/containerd/conf.d/ "$CONFIG" || owe restart-containerd
  owe_for_new_settings
  replace_file "$WORK/config.toml" "$CONFIG" 0644
}

runs_as_recorded() {
  local program
  systemctl is-active --quiet containerd || return 1
  # A member that is being taken over has no record to be held against.
  [[ -f $(record_path) ]] || ! has_joined || return 0
  for program in "${CONTAINERD_PROGRAMS[@]}"; do as_recorded program "/usr/local/bin/$program" || return 1; done
  as_recorded containerd_config "$CONFIG"
}

# A node whose kubelet is about to change too stays empty for that.
end_drain() {
  if ! $HOLD && [[ $(STEP=kubelet recorded note drain.kubelet) != "$KUBELET_VERSION" ]]; then
    STEP=kubelet owe uncordon
  else
    uncordon "$(STEP=kubelet recorded note drain.kubelet)"
  fi
}

main() {
  begin_record
  keep_held_versions
  stage_programs
  check_containerd_config "${NOTES[drain.containerd]}"
  drain_if_due
  # The plugins' files are not tracked, so only the note says that they may have changed.
  if note_changed cniPlugins; then record_note cniPlugins unknown; fi
  begin_trial runs_as_recorded revive_containerd reload-systemd restart-containerd restart-nvidia-toolkit
  install_programs
  install_config
  put_group always

  explain_with journal_of containerd
  settle reload-systemd reload_units
  enable_unit containerd
  track running containerd
  settle restart-containerd restart_unit containerd
  start_unit containerd
  wait_for 60 "containerd to serve the CRI" crictl version
  explain_with
  keep_running gpuplane-multus-token.timer
  use_mirror
  put_private_registries
  drop_untracked
  if has_joined && systemctl is-active --quiet kubelet; then
    explain_with journal_of kubelet
    wait_for 120 "kubelet to be healthy" kubelet_healthy
  fi
  end_trial
  settle restart-nvidia-toolkit restart_nvidia_toolkit
  settle uncordon end_drain
  write_record
}
