# shellcheck shell=bash
# Waits until a layer works: its workloads have rolled out, and its status fields say so.
# needs: lib/api lib/pods cluster/rollout

EXCUSED=false

declare -A ON_NODES=()

# One question for all nodes, which may be hundreds.
read_on_nodes() {
  local answers node value
  answers=$(kube get nodes --output "jsonpath={range .items[*]}{.metadata.name} $1"'{"\n"}{end}') || return 1
  while read -r node value; do ON_NODES["node/$node $1"]=$value; done <<<"$answers"
}

# status_is [NAMESPACE:]OBJECT JSONPATH PATTERN
status_is() {
  local value get=(--namespace "$NAMESPACE" get "$1")
  if [[ $1 == *:* ]]; then get=(--namespace "${1%%:*}" get "${1#*:}"); fi
  if [[ $1 == node/* ]]; then
    [[ -n ${ON_NODES["$1 $2"]+read} ]] || read_on_nodes "$2" || return 1
    value=${ON_NODES["$1 $2"]:-}
  else
    value=$(kube "${get[@]}" --output "jsonpath=$2") || return 1
  fi
  [[ $value =~ ^($3)$ ]] && return 0
  echo "$1 has '$value' at $2"
  [[ $1 == node/* ]] || kube "${get[@]}" --output 'jsonpath={.status}{"\n"}'
  return 1
}

layer_works() {
  local status object path pattern partial
  ON_NODES=()
  [[ -z $WORKLOADS ]] || workloads_rolled_out || return 1
  for status in "${STATUSES[@]}"; do
    IFS=$'\t' read -r object path pattern partial <<<"$status"
    if $EXCUSED || [[ -n $CANARY ]]; then pattern=$partial; fi
    status_is "$object" "$path" "$pattern" || return 1
  done
  [[ -z $ADMITS ]] || kube --namespace "$NAMESPACE" create --dry-run=server --filename - <<<"$ADMITS"
}

main() {
  explain_with explain_pods "$NAMESPACE"
  wait_for_pods "$READY_SECONDS" "$WHAT" layer_works
  # Each API server loads admission policies once a second, and only one was asked.
  [[ -z $ADMITS ]] || sleep 1
}
