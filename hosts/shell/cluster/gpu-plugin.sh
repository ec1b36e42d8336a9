# shellcheck shell=bash
# Hands the GPU nodes to one device plugin. The other's label goes first, and its pods must be gone before the new label comes.

NVIDIA_LABEL=nvidia.com/gpu.deploy.device-plugin

# The operator sets its label only where it is absent, so "false" holds it off.
stop_nvidia_plugin() {
  kube label nodes --overwrite --selector "$NVIDIA_LABEL=true" "$NVIDIA_LABEL=false"
  label_gpu_nodes "$NVIDIA_LABEL=false"
  explain_with explain_pods "$OPERATOR_NAMESPACE"
  wait_for 300 "NVIDIA's device plugin to stop" no_pods "$OPERATOR_NAMESPACE" app=nvidia-device-plugin-daemonset
}

stop_hami_plugin() {
  kube label nodes --selector gpu=on gpu-
  explain_with explain_pods "$HAMI_NAMESPACE"
  wait_for 300 "HAMi's device plugin to stop" no_pods "$HAMI_NAMESPACE" app.kubernetes.io/component=hami-device-plugin
}

label_gpu_nodes() { if ((${#GPU_NODES[@]})); then kube label nodes --overwrite "${GPU_NODES[@]}" "$1"; fi; }

release_former_gpu_nodes() {
  local nodes node
  nodes=$(kube get nodes --selector gpu=on --output 'jsonpath={.items[*].metadata.name}')
  for node in $nodes; do
    [[ " ${GPU_NODES[*]} " == *" $node "* ]] || kube label node "$node" gpu-
  done
}

main() {
  wait_for 120 "the API to be ready" api_ready
  if [[ $MODE == hami ]]; then
    stop_nvidia_plugin
    release_former_gpu_nodes
    label_gpu_nodes gpu=on
  else
    stop_hami_plugin
    label_gpu_nodes "$NVIDIA_LABEL=true"
  fi
}
