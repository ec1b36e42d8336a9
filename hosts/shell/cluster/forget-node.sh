# shellcheck shell=bash
# On a control plane: deletes the Node of a host that has been reset.
# needs: lib/api lib/grant

# Kubernetes collects a deleted Node's pods only after 40 s, and their replacements wait for that.
# Jobs and StatefulSets are left to it, since it also tells them why the pod has ended.
delete_stateless_pods() {
  local pods namespace name owner
  pods=$(kube get pods --all-namespaces --field-selector "spec.nodeName=$NODE_NAME" --output \
    'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {.metadata.ownerReferences[0].kind}{"\n"}{end}') || return 1
  while read -r namespace name owner; do
    [[ $owner == DaemonSet || $owner == ReplicaSet ]] || continue
    kube --namespace "$namespace" delete pod "$name" --ignore-not-found --force --wait=false || return 1
  done <<<"$pods"
}

main() {
  claim_grant leave || return 0
  wait_for 60 "the Node to be deleted" kube delete node "$NODE_NAME" --ignore-not-found
  wait_for 120 "the Node's pods to be deleted" delete_stateless_pods
  wait_for 120 "the API to answer at the VIP" vip_ready
}
