# shellcheck shell=bash
# Sets the nodes' labels and taints. Annotations remember which are ours, so that others' are left alone.
# needs: lib/api

declare -A LABELS_OF=() TAINTS_OF=() LIVE_OF=()

# Each entry is "node text".
group_by_node() {
  local entry
  for entry in "${NODE_LABELS[@]}"; do LABELS_OF[${entry%% *}]+=" ${entry#* }"; done
  for entry in "${NODE_TAINTS[@]}"; do TAINTS_OF[${entry%% *}]+=" ${entry#* }"; done
}

# One question for all nodes. Each gets: our last labels|our last taints|all taints|all labels, as JSON
read_labels_and_taints() {
  local node marks status=0
  kube get nodes >"$WORK/marks" --output \
    'jsonpath={range .items[*]}{.metadata.name}|{.metadata.annotations.gpuplane\.io/labels}|{.metadata.annotations.gpuplane\.io/taints}|{range .spec.taints[*]} {.key}={.value}:{.effect} {end}|{.metadata.labels}{"\n"}{end}' || return 1
  while IFS='|' read -r node marks; do LIVE_OF[$node]=$marks; done <"$WORK/marks"
  for node in "${NODES[@]}"; do
    [[ -n ${LIVE_OF[$node]:-} ]] || { echo "There is no Node $node." && status=1; }
  done
  return "$status"
}

mark_node() {
  local node=$1 labels taints old_labels old_taints all_labels all_taints mark label_changes=() taint_changes=()
  read -ra labels <<<"${LABELS_OF[$node]:-}"
  read -ra taints <<<"${TAINTS_OF[$node]:-}"
  IFS='|' read -r old_labels old_taints all_taints all_labels <<<"${LIVE_OF[$node]}"
  all_taints=${all_taints//=:/:}

  for mark in $old_labels; do
    [[ " ${labels[*]}" == *" ${mark%%=*}="* ]] || label_changes+=("${mark%%=*}-")
  done
  for mark in "${labels[@]}"; do [[ $all_labels == *"\"${mark%%=*}\":\"${mark#*=}\""* ]] || label_changes+=("$mark"); done
  if ((${#label_changes[@]})); then kube label node "$node" --overwrite "${label_changes[@]}"; fi

  for mark in $old_taints; do
    if [[ " ${taints[*]} " != *" $mark "* && $all_taints == *" $mark "* ]]; then kube taint node "$node" "$mark-"; fi
  done
  for mark in "${taints[@]}"; do [[ $all_taints == *" $mark "* ]] || taint_changes+=("$mark"); done
  if ((${#taint_changes[@]})); then kube taint node "$node" --overwrite "${taint_changes[@]}"; fi

  if [[ "$old_labels|$old_taints" != "${labels[*]}|${taints[*]}" ]]; then
    kube annotate node "$node" --overwrite "gpuplane.io/labels=${labels[*]}" "gpuplane.io/taints=${taints[*]}"
  fi
}

# A removal that failed has been withdrawn.
lift_our_cordons() {
  local leaving node
  leaving=$(kube get nodes --output 'jsonpath={.items[?(@.metadata.annotations.gpuplane\.io/leaving)].metadata.name}')
  for node in $leaving; do
    [[ " ${NODES[*]} " == *" $node "* ]] || continue
    kube uncordon "$node"
    kube annotate node "$node" gpuplane.io/leaving-
  done
}

main() {
  local node
  group_by_node
  wait_for 120 "every Node to register" read_labels_and_taints
  for node in "${NODES[@]}"; do mark_node "$node"; done
  lift_our_cordons
}
