# shellcheck shell=bash
# One control plane at a time, whoever asks: a timer, `pulumi up` or a command.
# A holder that fails keeps its turn until that runs out, since it may have left its own pods down.
# `gpuplane maintain` holds it as maintain:NODE:RUN, for a node of any role, until that node is back.
# needs: lib/api

TURN=gpuplane-turn
TURN_SECONDS=1800
TURN_WAIT_SECONDS=600

# read_turn [KUBECTL] prints: resourceVersion end holder. Nothing before the first turn.
read_turn() {
  "${1:-kube}" --namespace kube-system get configmap "$TURN" --ignore-not-found --output 'jsonpath={.metadata.resourceVersion} {.data.end} {.data.holder}'
}

# write_turn VERSION END HOLDER: fails if another has written since VERSION was read.
write_turn() {
  local verb=replace
  [[ -n $1 ]] || verb=create
  kube --namespace kube-system "$verb" --validate=false --filename - <<<\
    "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"$TURN\",\"resourceVersion\":\"$1\"},\"data\":{\"end\":\"$2\",\"holder\":\"$3\"}}"
}

# maintained_node TURN-OR-HOLDER: prints nothing unless a maintenance has the turn.
maintained_node() { if [[ $1 =~ maintain:([^:]+): ]]; then echo "${BASH_REMATCH[1]}"; fi; }

# fail_if_maintenance TURN-OR-HOLDER
fail_if_maintenance() {
  local node
  node=$(maintained_node "$1")
  [[ -z $node ]] || fail "$node is under maintenance, so no other node is taken out. Let that end, or finish it with: gpuplane maintain $node"
}

# Kubelets may read the turn from the first maintenance on, so one that may not has none to fear.
no_maintenance() {
  local turn
  turn=$(read_turn "$1" 2>&1) || { echo "$turn" && [[ $turn == *"(Forbidden)"* ]]; } || return 1
  fail_if_maintenance "$turn"
}

# refuse_during_maintenance KUBECTL. The caller holds its step's lock, for which a maintenance looks once it has the
# turn. So of two that begin together, at least one sees the other.
refuse_during_maintenance() { wait_for 60 "the API to say whether a node is under maintenance" no_maintenance "$1"; }

# has_lapsed END HOLDER
has_lapsed() {
  local now
  now=$(date +%s)
  [[ -n $2 && $1 =~ ^[0-9]+$ ]] && (($1 > now)) || return 0
  echo "$2 has the turn, for $(($1 - now)) s more at most. The ConfigMap kube-system/$TURN says so."
  return 1
}

claim_turn() {
  local turn version end holder
  turn=$(read_turn) || return 1
  read -r version end holder <<<"$turn"
  fail_if_maintenance "$holder"
  [[ $holder == "$(uname -n)" ]] || has_lapsed "$end" "$holder" || return 1
  write_turn "$version" $(($(date +%s) + TURN_SECONDS)) "$(uname -n)"
}

# release_turn_of PATTERN
release_turn_of() {
  local turn version holder
  turn=$(read_turn) || return 1
  read -r version _ holder <<<"$turn"
  # shellcheck disable=SC2053 # it is a pattern
  [[ $holder != $1 ]] || write_turn "$version" 0 ""
}

release_turn() { release_turn_of "$(uname -n)"; }

take_turn() { wait_for "$TURN_WAIT_SECONDS" "this control plane's turn to restart" claim_turn; }

end_turn() { wait_for 120 "the API to take back this control plane's turn" release_turn; }
