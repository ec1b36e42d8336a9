# shellcheck shell=bash
# In a mixed cluster, takes NVIDIA's label off HAMi's nodes again, once the GPU Operator has set it on the new ones.
# needs: lib/api lib/pods cluster/gpu-nodes

operator_knows_hami_nodes() {
  local nodes node status=0
  find_unavailable_nodes || return 1
  nodes=$(kube get nodes --selector "$(among in "${HAMI_NODES[@]}"),!nvidia.com/gpu.deploy.operator-validator" \
    --output 'jsonpath={.items[*].metadata.name}') || return 1
  for node in $nodes; do
    [[ $UNAVAILABLE == *" $node "* ]] || { echo "The GPU Operator has found no GPU on $node." && status=1; }
  done
  return "$status"
}

main() {
  explain_with explain_pods "$OPERATOR_NAMESPACE"
  wait_for_pods "$READY_SECONDS" "the GPU Operator to find the cards of HAMi's nodes" operator_knows_hami_nodes
  hold_nvidia_plugin_off
}
