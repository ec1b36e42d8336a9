# shellcheck shell=bash
# Before an upgrade touches any node: fetches and tries all that this one will need, and changes nothing that runs.
# needs: lib/mirror lib/programs lib/record lib/services

# changes STEP NOTE
changes() { [[ $2 != drain.* ]] || ! $HOLD && STEP=$1 note_changed "$2"; }

# The images may be only on a mirror that this same run moves to. These files are the runtime step's, and restart nothing.
take_the_mirror() {
  # shellcheck disable=SC2034 # the record goes by it
  local STEP=runtime item kind key unfinished=false
  if [[ -f $(journal_path) ]]; then unfinished=true; fi
  begin_record
  use_mirror
  for item in "${TRACKED[@]}"; do
    IFS=$'\t' read -r kind key _ <<<"$item"
    as_recorded "$kind" "$key" || unfinished=true
  done
  # Where nothing has changed, that step may not run, and so would never close its journal.
  $unfinished || rm "$(journal_path)"
}

main() {
  local image kubeadm=kubeadm version=${NOTES[tools]}
  intent_is stage || return 0
  rm -rf "$PREPARED"
  if changes runtime drain.containerd; then
    stage_containerd "${NOTES[drain.containerd]}"
    check_containerd_config "${NOTES[drain.containerd]}"
  fi
  if changes runtime drain.runc; then stage_runc "${NOTES[drain.runc]}"; fi
  if changes runtime crictl; then stage_crictl "${NOTES[crictl]}"; fi
  if changes runtime cniPlugins; then stage_cni "${NOTES[cniPlugins]}"; fi
  if changes kubelet drain.kubelet; then stage_kubelet "$version"; fi
  if changes kubelet tools; then
    stage_kubeadm "$version"
    stage_kubectl "$version"
    kubeadm=$PREPARED/kubeadm-$version/kubeadm
  fi

  start_unit containerd
  take_the_mirror
  for image in "$PAUSE_IMAGE" "${IMAGES[@]}"; do pull_image "$image"; done
  if [[ $ROLE == control-plane ]]; then pull_control_plane_images "$kubeadm" "$version"; fi
}
