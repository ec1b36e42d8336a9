# shellcheck shell=bash
# The API's shared address, which kube-vip holds on one control plane.
# needs: lib/api lib/etcd lib/membership

KUBE_VIP_MANIFEST=/etc/kubernetes/manifests/kube-vip.yaml
KUBE_VIP_PAUSED=/etc/kubernetes/.kube-vip.yaml

lease_field() { kube --namespace kube-system get lease plndr-cp-lock --output "jsonpath={.spec.$1}"; }

another_api_is_ready() {
  local address
  for address in $(etcd_members | awk -v own="$NODE_ADDRESS" '$2 != own { print $2 }'); do
    if kubectl --kubeconfig "$ADMIN_CONF" --server "https://$address:6443" --request-timeout 3s get --raw /readyz; then return 0; fi
  done
  return 1
}

another_holds_the_address() {
  local holder
  holder=$(lease_field holderIdentity) && [[ -n $holder && $holder != "$NODE_NAME" && -z $(interfaces_with "$API_ADDRESS") ]] &&
    vip_ready
}

resume_kube_vip() { if [[ -f $KUBE_VIP_PAUSED ]]; then mv -fT "$KUBE_VIP_PAUSED" "$KUBE_VIP_MANIFEST"; fi; }

# A kube-vip that is told to stop gives up its lease at once. One whose API server goes away keeps the address until it runs out.
# The pause outlasts a reboot.
pause_kube_vip() {
  undo_with resume_kube_vip
  if [[ -f $KUBE_VIP_MANIFEST ]]; then mv -fT "$KUBE_VIP_MANIFEST" "$KUBE_VIP_PAUSED"; fi
  wait_for 90 "another control plane to hold $API_ADDRESS" another_holds_the_address
  undo_with
}

hand_over_the_address() {
  resume_kube_vip
  [[ -n $(interfaces_with "$API_ADDRESS") && -f $KUBE_VIP_MANIFEST ]] && another_api_is_ready || return 0
  say "handing $API_ADDRESS to another control plane"
  pause_kube_vip
  resume_kube_vip
}
