# shellcheck shell=bash
# Sets the nodes' labels and taints. Annotations remember which are ours, so that others' are left alone.

# entries_for NODE ENTRY...: each entry is "node text".
entries_for() {
  local entry
  for entry in "${@:2}"; do
    if [[ ${entry%% *} == "$1" ]]; then echo "${entry#* }"; fi
  done
}

# Writes: our last labels|our last taints|all taints
read_marks() {
  kube get node "$1" >"$WORK/marks" --output \
    'jsonpath={.metadata.annotations.gpuplane\.io/labels}|{.metadata.annotations.gpuplane\.io/taints}|{range .spec.taints[*]} {.key}={.value}:{.effect} {end}{"\n"}'
}

mark_node() {
  local node=$1 labels taints old_labels old_taints present mark label_changes=() taint_changes=()
  mapfile -t labels < <(entries_for "$node" "${NODE_LABELS[@]}")
  mapfile -t taints < <(entries_for "$node" "${NODE_TAINTS[@]}")
  wait_for 120 "the Node $node to register" read_marks "$node"
  IFS='|' read -r old_labels old_taints present <"$WORK/marks"
  present=${present//=:/:}

  for mark in $old_labels; do
    [[ " ${labels[*]}" == *" ${mark%%=*}="* ]] || label_changes+=("${mark%%=*}-")
  done
  label_changes+=("${labels[@]}")
  if ((${#label_changes[@]})); then kube label node "$node" --overwrite "${label_changes[@]}"; fi

  for mark in $old_taints; do
    if [[ " ${taints[*]} " != *" $mark "* && $present == *" $mark "* ]]; then kube taint node "$node" "$mark-"; fi
  done
  for mark in "${taints[@]}"; do [[ $present == *" $mark "* ]] || taint_changes+=("$mark"); done
  if ((${#taint_changes[@]})); then kube taint node "$node" --overwrite "${taint_changes[@]}"; fi

  if [[ "$old_labels|$old_taints" != "${labels[*]}|${taints[*]}" ]]; then
    kube annotate node "$node" --overwrite "gpuplane.io/labels=${labels[*]}" "gpuplane.io/taints=${taints[*]}"
  fi
}

main() {
  local node
  for node in "${NODES[@]}"; do mark_node "$node"; done
}
