# shellcheck shell=bash
# On a control plane: takes the turn for the maintenance of NODE_NAME, and gives it back.
# needs: lib/api lib/turn

# In 2286. A timer of 0.1.0's knows nothing of maintenance, and waits for any turn that has not run out.
TURN_WITHOUT_END=9999999999

# A worker has no other way to learn of a maintenance before it drains itself.
# shellcheck disable=SC2153 # lib/turn sets TURN
let_kubelets_read_the_turn() {
  kube --namespace kube-system apply --validate=false --filename - <<END
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: $TURN}
rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [$TURN], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: $TURN}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: $TURN}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}]
END
}

# A run passes its turn from node to node without a gap. A later run for the same node takes it over.
claim_turn_for_node() {
  local turn version end holder
  turn=$(read_turn) || return 1
  read -r version end holder <<<"$turn"
  if [[ $holder != maintain:*:"$RUN" && $holder != "maintain:$NODE_NAME":* ]]; then
    fail_if_maintenance "$holder"
    has_lapsed "$end" "$holder" || return 1
  fi
  write_turn "$version" "$TURN_WITHOUT_END" "maintain:$NODE_NAME:$RUN"
}

begin_turn() {
  wait_for 120 "the API to let kubelets read the turn" let_kubelets_read_the_turn
  wait_for "$TURN_WAIT_SECONDS" "the turn of $NODE_NAME" claim_turn_for_node
}

finish_turn() { wait_for 120 "the API to take back the turn" release_turn_of "maintain:*:$RUN"; }

tell_holder() {
  wait_for 60 "the API to say who has the turn" read_turn
  maintained_node "$(<"$WORK/last-try")" | result
}
