# shellcheck shell=bash
# Makes this host a member of the cluster, and on a control plane keeps kube-vip's manifest.
# needs: lib/observe lib/api lib/encryption lib/etcd lib/files lib/record lib/reset lib/services lib/membership
# needs: lib/static-pods lib/vip lib/root-kubeconfig

KUBE_VIP_TEMPLATE=/etc/gpuplane/kube-vip.yaml

kube_vip_stopped() {
  local container
  container=$(container_of kube-vip) && [[ -z $container ]]
}

# Before a new manifest, so that the container which then runs is sure to be the new one.
# The old manifest stays aside, and is put back unless the new one works.
stop_kube_vip() {
  undo_with resume_kube_vip
  mv -fT "$KUBE_VIP_MANIFEST" "$KUBE_VIP_PAUSED"
  wait_for 120 "the old kube-vip to stop" kube_vip_stopped
}

put_kube_vip() {
  local interface manifest
  interface=$(interfaces_with "$NODE_ADDRESS")
  [[ $interface =~ ^[[:alnum:]_.-]+$ ]] || fail "$NODE_ADDRESS must be on exactly one interface; found: ${interface:-none}."
  manifest=$(<"$KUBE_VIP_TEMPLATE")
  manifest=${manifest//@INTERFACE@/$interface}
  manifest=${manifest//@KUBECONFIG@/$ADMIN_CONF}
  if [[ -f $KUBE_VIP_MANIFEST && $(<"$KUBE_VIP_MANIFEST") != "$manifest" ]]; then stop_kube_vip; fi
  put_text "$KUBE_VIP_MANIFEST" "$manifest"$'\n' restart-kube-vip
}

# What an unfinished attempt wrote should be worthless. It is kept all the same: etcd's data is never ours to lose.
clear_unfinished_attempt() {
  local aside path
  aside=$STATE_DIR/set-aside/$(date +%Y%m%dT%H%M%S)
  say "an earlier kubeadm run did not finish; keeping its files in $aside and starting again"
  systemctl stop kubelet
  mkdir -p "$aside"
  for path in /etc/kubernetes /var/lib/etcd; do
    if [[ -d $path ]]; then cp -a "$path" "$aside/"; fi
  done
  reset_host
}

begin_attempt() {
  if [[ $(membership) == unfinished ]]; then clear_unfinished_attempt; fi
  # kubeadm wants the folder empty, which a disk of etcd's own never is.
  rmdir /var/lib/etcd/lost+found 2>/dev/null || true
  printf 'format\t1\n%s\n' "$1" >"$WORK/attempt"
  replace_file "$WORK/attempt" "$ATTEMPT" 0600
  rm -f "$STATE_DIR/cleaning"
}

# The record comes first: it is what tells our member from a stranger's.
end_attempt() {
  [[ -f $ATTEMPT ]] || return 0
  write_record
  rm "$ATTEMPT"
}

# init makes this binding itself, but through the VIP, which kube-vip cannot take without it.
empower_administrators() {
  local answer
  answer=$(ADMIN_CONF=/etc/kubernetes/super-admin.conf KUBE_TIMEOUT=5s kube create clusterrolebinding kubeadm:cluster-admins \
    --clusterrole cluster-admin --group kubeadm:cluster-admins 2>&1) || [[ $answer == *"already exists"* ]]
}

# empowered_unless_ended PID. Without its own address in the manifest, kube would ask the shared one.
empowered_unless_ended() { ! kill -0 "$1" || { [[ -n $(own_api_address) ]] && empower_administrators; }; }

init_cluster() {
  local init
  begin_attempt init
  make_encryption_key
  put_kube_vip
  say "running kubeadm init"
  kubeadm init --config /etc/gpuplane/kubeadm-init.yaml --skip-token-print --skip-certificate-key-print &
  init=$!
  wait_for 900 "the first API server" empowered_unless_ended "$init"
  wait "$init" || fail "kubeadm init failed."
  # init ends by restarting kubelet.
  wait_for 120 "kubelet to be healthy" kubelet_healthy
}

join_cluster() {
  local token ca_hash certificate_key encryption config
  read -r token ca_hash certificate_key encryption <<<"$TICKET"
  begin_attempt join
  if [[ $ROLE == control-plane ]]; then
    receive_encryption_key "$encryption"
    put_kube_vip
  fi
  config=$(</etc/gpuplane/kubeadm-join.yaml)
  config=${config//@TOKEN@/$token}
  config=${config//@CA_HASH@/$ca_hash}
  printf '%s\n' "${config//@CERTIFICATE_KEY@/$certificate_key}" >"$WORK/join.yaml"
  say "running kubeadm join"
  kubeadm join --config "$WORK/join.yaml"
  end_attempt
  if [[ $ROLE == control-plane ]]; then
    wait_for 120 "the spent join credentials to be deleted" \
      kube --namespace kube-system delete secret --ignore-not-found "bootstrap-token-${token%.*}"
  fi
}

become_member() {
  case $(membership) in
    member) ;;
    leftovers) fail "This host holds parts of a Kubernetes node: $(kubernetes_traces | tr '\n' ' ')" ;;
    *)
      if [[ $VERB == create ]] && intent_is init; then
        init_cluster
      elif is_granted join && [[ -n $TICKET ]]; then
        join_cluster
      else
        fail "This host is no member of the cluster, and this run did not plan to make it one. Run pulumi preview to see why."
      fi
      ;;
  esac
  end_attempt
}

# The API learns of a static pod up to ten seconds later than the runtime.
kube_vip_runs() { [[ -n $(container_of kube-vip) ]]; }

lease_renewed_since() {
  local renewal
  renewal=$(lease_field renewTime) && [[ $renewal != "$1" ]]
}

await_kube_vip() {
  wait_for 300 "kube-vip to run" kube_vip_runs
  # The address of a kube-vip that was just replaced may still answer, and vanish a moment later.
  wait_for 60 "a kube-vip to hold the lease" lease_renewed_since "$(lease_field renewTime)"
  # One that exits on its settings runs for a moment too.
  wait_for 60 "kube-vip to stay up" kube_vip_runs
}

settle_control_plane() {
  copy_kubeconfig_for_root
  put_kube_vip
  wait_for 240 "this node's API server to be ready" api_ready
  wait_for 60 "this node's etcd to be healthy" etcd_healthy_at 127.0.0.1
  settle restart-kube-vip await_kube_vip
  wait_for 60 "the API to answer at $API_ADDRESS" vip_ready
  undo_with
  rm -f "$KUBE_VIP_PAUSED"
}

main() {
  if [[ $VERB == delete ]]; then
    if was_joined_by_us; then clean_host; fi
    return 0
  fi
  begin_record
  explain_with explain_static_pods etcd kube-apiserver kube-vip
  become_member
  if [[ $ROLE == control-plane ]]; then settle_control_plane; fi
  write_record
}
