# shellcheck shell=bash
# The parts of one node's maintenance, in their order. Each may run again.
# The maintenance is open while the step owes the uncordon, and what was noted before stays as it is until then.
# needs: lib/drain lib/etcd lib/evictions lib/files lib/record lib/static-pods lib/turn lib/vip os/family
# needs: recovery/certificates maintenance/command maintenance/devices maintenance/state

is_control_plane() { [[ $ROLE == control-plane ]]; }

# Once the maintenance is open, this node's own member may be what is being mended.
etcd_can_spare_this_node() {
  local address
  is_control_plane || return 0
  is_owed uncordon || all_members_healthy || return 1
  for address in "${OTHER_MEMBERS[@]}"; do
    etcd_healthy_at "$address" || { echo "the member at $address is unhealthy" && return 1; }
  done
}

require_quorum() { wait_for 30 "every etcd member to be healthy, since $NODE_NAME is about to go" etcd_can_spare_this_node; }

own_member() { etcd_members | awk -v address="$NODE_ADDRESS" '$2 == address { print $1 }' | grep .; }

require_turn() {
  start_node_services
  wait_for 300 "the API to say who has the turn" read_turn as_kubelet
  grep -q " maintain:$NODE_NAME:$RUN\$" "$WORK/last-try" || fail "Another run has taken the maintenance of $NODE_NAME over."
}

# Changes nothing, and takes no lock on the host.
judge() {
  STEP=maintenance require_quorum
  list_pods_that_must_stay as_kubelet
  result <"$WORK/must-stay"
}

open_maintenance() {
  require_turn
  require_quorum
  if $WAITS; then list_pods_that_must_stay as_kubelet; else refuse_pods_that_must_stay as_kubelet; fi
  if ! is_owed uncordon; then
    rm -rf "$MAINTENANCE" "$BEFORE_DRAIN"
    note_devices
    if is_control_plane; then own_member >"$MAINTENANCE/etcd-member"; fi
  fi
  wait_for 60 "the node to be cordoned" cordon
}

take_out() {
  require_turn
  evict_pods
  require_quorum
  is_control_plane && ((${#OTHER_MEMBERS[@]})) || return 0
  say "keeping $API_ADDRESS off $NODE_NAME"
  pause_kube_vip
}

run_command() {
  require_turn
  run_without_holds
}

cancel_reboot() {
  rm -f "$MAINTENANCE/reboot" "$MAINTENANCE/pods"
  start_kubelet_again
}

reboot_host() {
  require_turn
  # The command may have taken an hour.
  require_quorum
  hold_packages
  wait_for 60 "the API to list the node's pods" list_pods "$WORK/pods"
  awk -F '|' '$4 == "DaemonSet" && $5 == "True"' "$WORK/pods" >"$MAINTENANCE/pods"
  say "rebooting"
  replace_file "$BOOT_ID" "$MAINTENANCE/reboot" 0600
  # In this order etcd hands its leadership over, and the API server leaves the Service's endpoints.
  if is_control_plane; then
    undo_with cancel_reboot
    stop_static_pods
    undo_with
  fi
  systemctl reboot && return 0
  cancel_reboot
  fail "$NODE_NAME refuses to reboot."
}

# After a quick reboot the API still holds what the node said before it: Ready, with all its pods.
reports_this_boot() {
  [[ $(own_node '{.status.nodeInfo.bootID}') == "$(<"$BOOT_ID")" ]] || return 1
  [[ -s $MAINTENANCE/pods ]] || return 0
  list_pods "$WORK/pods-now" && ! grep -xFf "$MAINTENANCE/pods" "$WORK/pods-now"
}

await_own_member() {
  local member
  explain_with explain_static_pods etcd kube-apiserver
  await_control_plane
  wait_for 60 "etcd to list the member of $NODE_NAME" own_member
  member=$(own_member)
  [[ $member == "$(<"$MAINTENANCE/etcd-member")" ]] || fail "The etcd member of $NODE_NAME is $member, and was $(<"$MAINTENANCE/etcd-member")."
  explain_with
}

put_back() {
  ! reboot_is_due || fail "$NODE_NAME was told to reboot, and has not. Wait for that, or run again with --reboot."
  require_turn
  hold_packages
  accept_loss_of "${GONE[@]}"
  wait_for 300 "the devices that $NODE_NAME had before" nothing_is_missing
  if is_control_plane; then await_own_member; fi
  wait_for 300 "the kubelet of $NODE_NAME to report this boot and its pods" reports_this_boot
  wait_for 300 "$NODE_NAME to work as before the drain" node_works ""
  if is_control_plane; then
    resume_kube_vip
    wait_for 120 "the control plane's pods to run" static_pods_run
  fi
  if grep -qsx '#cordoned' "$BEFORE_DRAIN"; then say "$NODE_NAME was cordoned before, and stays so"; fi
  settle uncordon uncordon ""
  rm -rf "$MAINTENANCE"
}

# Asks the API nothing, since the node may be unable to.
abandon() {
  hold_packages
  resume_kube_vip
  settle uncordon true
  rm -rf "$MAINTENANCE" "$BEFORE_DRAIN"
}
