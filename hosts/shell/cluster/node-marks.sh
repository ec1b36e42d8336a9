# shellcheck shell=bash
# Sets the nodes' labels and taints. Annotations remember which are ours, so that others' are left alone.

# entries_for NODE ENTRY...: each entry is "node text".
entries_for() {
  local entry
  for entry in "${@:2}"; do
    if [[ ${entry%% *} == "$1" ]]; then echo "${entry#* }"; fi
  done
}

node_field() { kube get node "$1" --output "jsonpath=$2"; }

mark_node() {
  local node=$1 labels taints old present mark
  mapfile -t labels < <(entries_for "$node" "${NODE_LABELS[@]}")
  mapfile -t taints < <(entries_for "$node" "${NODE_TAINTS[@]}")

  old=$(node_field "$node" '{.metadata.annotations.gpuplane\.io/labels}')
  for mark in $old; do
    [[ " ${labels[*]}" == *" ${mark%%=*}="* ]] || kube label node "$node" "${mark%%=*}-"
  done
  old=$(node_field "$node" '{.metadata.annotations.gpuplane\.io/taints}')
  present=$(node_field "$node" '{range .spec.taints[*]} {.key}:{.effect} {end}')
  for mark in $old; do
    if [[ " ${taints[*]} " != *" $mark "* && $present == *" ${mark%%[=:]*}:${mark##*:} "* ]]; then
      kube taint node "$node" "${mark%%[=:]*}:${mark##*:}-"
    fi
  done

  if ((${#labels[@]})); then kube label node "$node" --overwrite "${labels[@]}"; fi
  if ((${#taints[@]})); then kube taint node "$node" --overwrite "${taints[@]}"; fi
  kube annotate node "$node" --overwrite "gpuplane.io/labels=${labels[*]}" "gpuplane.io/taints=${taints[*]}"
}

main() {
  local node
  for node in "${NODES[@]}"; do
    wait_for 120 "the Node $node to register" kube get node "$node"
    mark_node "$node"
  done
}
