# shellcheck shell=bash
# What a control plane adds to the kubelet step.
# needs: lib/etcd lib/programs lib/record lib/static-pods lib/vip recovery/certificates

# A kubelet of another minor version hashes the manifests differently, and so replaces every static pod, etcd's too.
before_new_kubelet() {
  local old
  old=$(recorded note drain.kubelet)
  [[ ${old%.*} != "${NOTES[drain.kubelet]%.*}" ]] || return 0
  is_owed restart-static-pods || wait_for 90 "every etcd member to be healthy, since this one is about to restart" all_members_healthy
  hand_over_the_address
  owe restart-static-pods
}

# Left to kubelet, the old pods would still look healthy when the next node's turn begins.
restart_with_static_pods() {
  explain_with explain_static_pods etcd kube-apiserver
  restart_static_pods
  settle restart-kubelet true
  await_control_plane
}

before_start() {
  # A control plane that joins without its etcd image leaves a learner that never starts.
  pull_control_plane_images kubeadm "${NOTES[tools]}"
  settle restart-static-pods restart_with_static_pods
}
