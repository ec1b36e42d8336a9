# shellcheck shell=bash
# Installs kubeadm, kubelet and kubectl, and pulls the images that the node will start with.
# needs: lib/observe lib/download lib/drain lib/files lib/programs lib/record lib/services os/size

stage_programs() {
  is_current tools /usr/local/bin/kubeadm || stage_kubeadm "${NOTES[tools]}"
  is_current tools /usr/local/bin/kubectl || stage_kubectl "${NOTES[tools]}"
  is_current drain.kubelet /usr/local/bin/kubelet || stage_kubelet "${NOTES[drain.kubelet]}"
}

KUBELET_SETTINGS=/etc/gpuplane/kubelet.conf.d/50-gpuplane.conf
KUBELET_DATA=/var/lib/kubelet
KUBELET_DROP_INS=/etc/systemd/system/kubelet.service.d

# kubelet exits on a checkpoint of another policy. A drained node needs none.
stop_and_clear_checkpoints() {
  systemctl stop kubelet
  rm -f "$KUBELET_DATA"/{cpu,memory}_manager_state
}

# kubeadm's own drop-ins would replace our command line. The adoption has kept a copy.
remove_foreign_drop_ins() {
  local file
  [[ ! -f $(record_path) && -f $STATE_DIR/records/adoption ]] || return 0
  for file in "$KUBELET_DROP_INS"/*.conf; do
    grep -qE '^\s*ExecStart\s*=|KUBELET_' "$file" || continue
    say "removing $file"
    owe reload-systemd,restart-kubelet
    keep_previous "$file"
    rm "$file"
  done
}

kubelet_works() { has_joined && kubelet_healthy; }

revive_kubelet() {
  if is_on_trial /etc/systemd/system/kubelet.service; then reload_units; fi
  if is_owed uncordon; then stop_and_clear_checkpoints; fi
  restart_kubelet
}

# kubelet answers its health check before it has read its checkpoints. It makes this socket after that.
kubelet_has_started() {
  (($(systemctl show --property NRestarts --value kubelet) < 3)) || fail "kubelet does not start with its new settings."
  [[ $KUBELET_DATA/device-plugins/kubelet.sock -nt $WORK/restarted ]] && kubelet_healthy
}

restart_kubelet() {
  touch "$WORK/restarted"
  restart_unit kubelet
  wait_for 120 "kubelet to start" kubelet_has_started
}

main() {
  local kubelet
  begin_record
  keep_held_versions
  kubelet=$PREPARED/kubelet-${NOTES[drain.kubelet]}/kubelet
  stage_programs
  drain_if_due
  install_program "$PREPARED/kubeadm-${NOTES[tools]}/kubeadm" /usr/local/bin/kubeadm
  install_program "$PREPARED/kubectl-${NOTES[tools]}/kubectl" /usr/local/bin/kubectl
  if has_joined && version_changes drain.kubelet; then before_new_kubelet; fi
  if is_granted drain && [[ $(content_of always "$KUBELET_SETTINGS") != "$(cat "$KUBELET_SETTINGS")" ]]; then owe clear-checkpoints; fi
  begin_trial kubelet_works revive_kubelet reload-systemd restart-kubelet clear-checkpoints
  install_program "$kubelet" /usr/local/bin/kubelet restart-kubelet
  unstage kubeadm kubectl kubelet
  remove_foreign_drop_ins
  put_group always
  reserve_by_size "${SIZED_RESERVATIONS[@]}"
  drop_untracked

  # kubelet makes its Node only when it starts.
  if is_granted register; then owe restart-kubelet; fi
  settle reload-systemd reload_units
  settle clear-checkpoints stop_and_clear_checkpoints
  before_start
  explain_with journal_of kubelet
  enable_unit kubelet
  track kubelet kubelet
  if has_joined && [[ ! -e $STATE_DIR/attempt ]]; then
    settle restart-kubelet restart_kubelet
    start_unit kubelet
    wait_for 120 "kubelet to be healthy" kubelet_healthy
  else
    # kubeadm starts it.
    settle restart-kubelet true
  fi
  end_trial
  settle uncordon uncordon "${NOTES[drain.kubelet]}"
  write_record
}
