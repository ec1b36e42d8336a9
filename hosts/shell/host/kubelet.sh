# shellcheck shell=bash
# Installs kubeadm, kubelet and kubectl, and pulls the images that the node will start with.

stage_program() {
  local url digest
  if ! note_changed drain.kubelet && as_recorded program "/usr/local/bin/$1"; then return 0; fi
  url=$(for_this_host "$KUBERNETES_URL")/$1
  download "$url.sha256" "$WORK/digest"
  digest=$(head -c 64 "$WORK/digest")
  require_digest "$digest" "$url.sha256" "$1"
  say "downloading $1"
  download "$url" "$STAGE/$1" "$digest"
  chmod 0755 "$STAGE/$1"
}

pull_image() {
  local try
  crictl inspecti --quiet "$1" >/dev/null 2>&1 && return 0
  say "pulling $1"
  for try in 1 2 3; do
    crictl pull "$1" && return 0
    sleep "$try"
  done
  fail "Could not pull $1 from the mirror."
}

# A control plane that joins without its etcd image leaves a learner that never starts.
pull_control_plane_images() {
  local images image
  images=$(kubeadm config images list --config /etc/gpuplane/kubeadm-init.yaml)
  for image in $images "$KUBE_VIP_IMAGE"; do
    [[ $image == */kube-proxy:* ]] || pull_image "$image"
  done
}

main() {
  local program
  begin_record
  fresh_stage
  for program in kubeadm kubelet kubectl; do stage_program "$program"; done
  if [[ -e $STAGE/kubelet ]]; then expect_version "${NOTES[drain.kubelet]}" "$STAGE/kubelet" --version; fi
  drain_if_versions_change
  install_program "$STAGE/kubeadm" /usr/local/bin/kubeadm
  install_program "$STAGE/kubectl" /usr/local/bin/kubectl
  install_program "$STAGE/kubelet" /usr/local/bin/kubelet restart-kubelet
  clear_stage
  put_group always
  drop_untracked
  if [[ $ROLE == control-plane ]]; then pull_control_plane_images; fi

  # kubelet makes its Node only when it starts.
  if [[ $REVISION == register-* && $REVISION != "$(recorded revision)" ]]; then owe restart-kubelet; fi
  explain_with journal_of kubelet
  settle reload-systemd reload_units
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
  settle uncordon uncordon
  write_record
}
