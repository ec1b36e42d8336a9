# shellcheck shell=bash
# Hands each GPU node to one device plugin. The other's label goes first, and its pods must be gone before the new label comes.
# A node that is away cannot show that, so it gets the new label from the run in which it returns.
# needs: lib/api lib/pods cluster/gpu-nodes cluster/hami-admission

HAMI_PLUGIN=app.kubernetes.io/component=hami-device-plugin
HAMI_CARDS=hami.io/node-nvidia-register

stop_nvidia_plugin() {
  kube label nodes --overwrite --selector "$NVIDIA_LABEL" "${NVIDIA_LABEL%=*}=false"
  label_gpu_nodes "${NVIDIA_LABEL%=*}=false"
  explain_with explain_pods "$OPERATOR_NAMESPACE"
  wait_for 300 "NVIDIA's device plugin to stop" pods_ended "$OPERATOR_NAMESPACE" "app=$NVIDIA_PLUGIN_DAEMONSET"
}

stop_hami_plugin() {
  kube label nodes --selector "$HAMI_LABEL" "${HAMI_LABEL%=*}-"
  explain_with explain_pods "$HAMI_NAMESPACE"
  wait_for 300 "HAMi's device plugin to stop" pods_ended "$HAMI_NAMESPACE" "$HAMI_PLUGIN"
}

label_gpu_nodes() { if ((${#GPU_NODES[@]})); then kube label nodes --overwrite "${GPU_NODES[@]}" "$1"; fi; }

release_former_gpu_nodes() {
  local nodes node
  nodes=$(kube get nodes --selector "$HAMI_LABEL" --output 'jsonpath={.items[*].metadata.name}')
  for node in $nodes; do
    [[ " ${GPU_NODES[*]} ${OFFLINE_OR_LOST[*]} " == *" $node "* ]] || kube label node "$node" "${HAMI_LABEL%=*}-"
  done
}

# HAMi's scheduler takes a node for its own while it offers GPUs and has the annotation that HAMi's plugin left, and
# remembers it without. An empty list counts as none, and tells the run after an interrupted one that the restart is owed.
make_hami_forget_whole_nodes() {
  local rows nodes
  rows=$(kube get nodes --selector "$(among in "${WHOLE_NODES[@]}")" \
    --output "jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations.${HAMI_CARDS//./\\.}}"'{"\n"}{end}')
  mapfile -t nodes < <(awk 'NF > 1 { print $1 }' <<<"$rows")
  ((${#nodes[@]})) || return 0
  kube annotate nodes --overwrite "${nodes[@]}" "$HAMI_CARDS=[]"
  kube --namespace "$HAMI_NAMESPACE" delete pods --selector app.kubernetes.io/component=hami-scheduler --wait=false
  kube annotate nodes "${nodes[@]}" "$HAMI_CARDS-"
}

# hand_over MODE LABEL NODE...
hand_over() {
  local selector
  selector=$(among in "${@:3}")
  if ((${#OFFLINE_OR_LOST[@]})); then selector+=,$(among notin "${OFFLINE_OR_LOST[@]}"); fi
  kube label nodes --overwrite --selector "$selector" "$2" "$MODE_LABEL=$1"
}

# A node that keeps its mode keeps its labels throughout, and so its plugin's pod.
split_nodes() {
  kube label nodes --selector "$MODE_LABEL=whole,$(among notin "${WHOLE_NODES[@]}")" "$MODE_LABEL-"
  kube label nodes --selector "$HAMI_LABEL,$(among notin "${HAMI_NODES[@]}")" "${HAMI_LABEL%=*}-" "$MODE_LABEL-"
  hold_nvidia_plugin_off
  explain_with explain_pods "$HAMI_NAMESPACE"
  wait_for 300 "HAMi's device plugin to stop on the other nodes" plugin_ended_on "$HAMI_NAMESPACE" "$HAMI_PLUGIN" "${WHOLE_NODES[@]}"
  make_hami_forget_whole_nodes
  hand_over hami "$HAMI_LABEL" "${HAMI_NODES[@]}"
  hand_over whole "$NVIDIA_LABEL" "${WHOLE_NODES[@]}"
}

# Pulumi deletes the policy last.
end_mixing() {
  set_policy_action "$NVIDIA_PLUGIN_POLICY" Audit
  kube label nodes --selector "$MODE_LABEL" "$MODE_LABEL-"
}

main() {
  wait_for 120 "the API to be ready" api_ready
  case $MODE in
    mixed)
      set_policy_action "$NVIDIA_PLUGIN_POLICY" Deny
      resume_hami_admission
      split_nodes
      ;;
    hami)
      resume_hami_admission
      stop_nvidia_plugin
      end_mixing
      release_former_gpu_nodes
      label_gpu_nodes "$HAMI_LABEL"
      ;;
    whole)
      suspend_hami_admission
      stop_hami_plugin
      end_mixing
      label_gpu_nodes "$NVIDIA_LABEL"
      ;;
  esac
}
