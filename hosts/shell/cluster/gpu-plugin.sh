# shellcheck shell=bash
# Hands the GPU nodes to one device plugin. The other's label goes first, and its pods must be gone before the new label comes.
# A node that is away cannot show that, so it gets the new label from the run in which it returns.
# needs: lib/api lib/pods

HAMI_WEBHOOK=mutatingwebhookconfiguration/hami-webhook

# On a node where it has found GPUs, the operator sets its label only if it is absent, so "false" holds it off.
stop_nvidia_plugin() {
  kube label nodes --overwrite --selector "$NVIDIA_LABEL" "${NVIDIA_LABEL%=*}=false"
  label_gpu_nodes "${NVIDIA_LABEL%=*}=false"
  explain_with explain_pods "$OPERATOR_NAMESPACE"
  wait_for 300 "NVIDIA's device plugin to stop" pods_ended "$OPERATOR_NAMESPACE" "app=$NVIDIA_PLUGIN_DAEMONSET"
}

stop_hami_plugin() {
  kube label nodes --selector "$HAMI_LABEL" "${HAMI_LABEL%=*}-"
  explain_with explain_pods "$HAMI_NAMESPACE"
  wait_for 300 "HAMi's device plugin to stop" pods_ended "$HAMI_NAMESPACE" app.kubernetes.io/component=hami-device-plugin
}

# patch_if_present OBJECT PATH JSON
patch_if_present() {
  local object
  object=$(kube get "$1" --ignore-not-found --output name)
  [[ -z $object ]] || kube patch "$object" --type json --patch "[{\"op\":\"add\",\"path\":\"$2\",\"value\":$3}]"
}

# Pulumi deletes HAMi last, and a pod that its webhook sees until then is tied for good to a scheduler that goes.
# Both are only switched off, so that a run which goes back to HAMi before that finds them whole.
suspend_hami_admission() {
  patch_if_present "validatingadmissionpolicybinding/$HAMI_POLICY" /spec/validationActions '["Audit"]'
  patch_if_present "$HAMI_WEBHOOK" /webhooks/0/matchConditions '[{"name":"gpuplane-suspended","expression":"false"}]'
}

resume_hami_admission() {
  local webhook
  webhook=$(kube get "$HAMI_WEBHOOK" --ignore-not-found --output 'jsonpath={.webhooks[0].matchConditions[*].name}')
  if [[ $webhook == gpuplane-suspended ]]; then patch_if_present "$HAMI_WEBHOOK" /webhooks/0/matchConditions '[]'; fi
  patch_if_present "validatingadmissionpolicybinding/$HAMI_POLICY" /spec/validationActions '["Deny"]'
}

label_gpu_nodes() { if ((${#GPU_NODES[@]})); then kube label nodes --overwrite "${GPU_NODES[@]}" "$1"; fi; }

release_former_gpu_nodes() {
  local nodes node
  nodes=$(kube get nodes --selector "$HAMI_LABEL" --output 'jsonpath={.items[*].metadata.name}')
  for node in $nodes; do
    [[ " ${GPU_NODES[*]} ${OFFLINE_OR_LOST[*]} " == *" $node "* ]] || kube label node "$node" "${HAMI_LABEL%=*}-"
  done
}

main() {
  wait_for 120 "the API to be ready" api_ready
  if [[ $MODE == hami ]]; then
    resume_hami_admission
    stop_nvidia_plugin
    release_former_gpu_nodes
    label_gpu_nodes "$HAMI_LABEL"
  else
    suspend_hami_admission
    stop_hami_plugin
    label_gpu_nodes "$NVIDIA_LABEL"
  fi
}
