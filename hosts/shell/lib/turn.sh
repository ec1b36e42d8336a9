# shellcheck shell=bash
# One control plane at a time, whoever asks: a timer, `pulumi up` or a command.
# A holder that fails keeps its turn until that runs out, since it may have left its own pods down.
# needs: lib/api

TURN=gpuplane-turn
TURN_SECONDS=1800
TURN_WAIT_SECONDS=600

# Prints: resourceVersion end holder. Nothing before the first turn.
read_turn() {
  kube --namespace kube-system get configmap "$TURN" --ignore-not-found --output 'jsonpath={.metadata.resourceVersion} {.data.end} {.data.holder}'
}

# write_turn VERSION END HOLDER: fails if another has written since VERSION was read.
write_turn() {
  local verb=replace
  [[ -n $1 ]] || verb=create
  kube --namespace kube-system "$verb" --validate=false --filename - <<<\
    "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"$TURN\",\"resourceVersion\":\"$1\"},\"data\":{\"end\":\"$2\",\"holder\":\"$3\"}}"
}

claim_turn() {
  local turn version end holder now
  turn=$(read_turn) || return 1
  read -r version end holder <<<"$turn"
  now=$(date +%s)
  if [[ -n $holder && $holder != "$(uname -n)" && $end =~ ^[0-9]+$ ]] && ((end > now)); then
    echo "$holder has the turn, for $((end - now)) s more at most. The ConfigMap kube-system/$TURN says so."
    return 1
  fi
  write_turn "$version" $((now + TURN_SECONDS)) "$(uname -n)"
}

release_turn() {
  local turn version holder
  turn=$(read_turn) || return 1
  read -r version _ holder <<<"$turn"
  [[ $holder != "$(uname -n)" ]] || write_turn "$version" 0 ""
}

take_turn() { wait_for "$TURN_WAIT_SECONDS" "this control plane's turn to restart" claim_turn; }

end_turn() { wait_for 120 "the API to take back this control plane's turn" release_turn; }
