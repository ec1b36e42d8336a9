# shellcheck shell=bash
# Installs kubeadm, kubelet and kubectl, and pulls the images that the node will start with.
# needs: lib/observe lib/download lib/drain lib/files lib/programs lib/record lib/services

stage_programs() {
  is_current tools /usr/local/bin/kubeadm || stage_kubeadm "${NOTES[tools]}"
  is_current tools /usr/local/bin/kubectl || stage_kubectl "${NOTES[tools]}"
  is_current drain.kubelet /usr/local/bin/kubelet || stage_kubelet "${NOTES[drain.kubelet]}"
}

main() {
  local kubelet
  begin_record
  keep_held_versions
  kubelet=$PREPARED/kubelet-${NOTES[drain.kubelet]}/kubelet
  stage_programs
  drain_if_versions_change
  install_program "$PREPARED/kubeadm-${NOTES[tools]}/kubeadm" /usr/local/bin/kubeadm
  install_program "$PREPARED/kubectl-${NOTES[tools]}/kubectl" /usr/local/bin/kubectl
  if has_joined && version_changes drain.kubelet; then before_new_kubelet; fi
  install_program "$kubelet" /usr/local/bin/kubelet restart-kubelet
  unstage kubeadm kubectl kubelet
  put_group always
  drop_untracked

  # kubelet makes its Node only when it starts.
  if is_granted register; then owe restart-kubelet; fi
  settle reload-systemd reload_units
  before_start
  explain_with journal_of kubelet
  enable_unit kubelet
  track kubelet kubelet
  if has_joined && [[ ! -e $STATE_DIR/attempt ]]; then
    settle restart-kubelet restart_unit kubelet
    start_unit kubelet
    wait_for 120 "kubelet to be healthy" kubelet_healthy
  else
    # kubeadm starts it.
    settle restart-kubelet true
  fi
  settle uncordon uncordon "${NOTES[drain.kubelet]}"
  write_record
}
