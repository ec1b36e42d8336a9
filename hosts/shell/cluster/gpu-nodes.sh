# shellcheck shell=bash
# Labels and pods of some of the GPU nodes.
# needs: lib/api lib/pods

# among in|notin NODE...: a selector, which unlike a name does not mind a Node that is missing.
among() {
  local IFS=,
  echo "kubernetes.io/hostname $1 (${*:2})"
}

# plugin_ended_on NAMESPACE SELECTOR NODE...: a pod that has no node yet may be meant for one of them.
plugin_ended_on() {
  local pods
  find_unavailable_nodes && pods=$(pods_with_nodes "$1" "$2") || return 1
  awk -v nodes=" ${*:3} " -v away="$UNAVAILABLE" '
    NF && (!$2 || (index(nodes, " " $2 " ") && !index(away, " " $2 " "))) { print; left = 1 }
    END { exit left }' <<<"$pods"
}

# On a node where it has found GPUs, the operator sets its label only if it is absent, so "false" holds it off.
hold_nvidia_plugin_off() {
  kube label nodes --overwrite --selector "$(among in "${HAMI_NODES[@]}")" "${NVIDIA_LABEL%=*}=false"
  explain_with explain_pods "$OPERATOR_NAMESPACE"
  wait_for 300 "NVIDIA's device plugin to stop on HAMi's nodes" \
    plugin_ended_on "$OPERATOR_NAMESPACE" "app=$NVIDIA_PLUGIN_DAEMONSET" "${HAMI_NODES[@]}"
}
