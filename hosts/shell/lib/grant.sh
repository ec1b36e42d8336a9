# shellcheck shell=bash
# A grant to remove a Node, an etcd member or a Helm record is good for one run. Its revision stays in Pulumi's state long after that,
# and `pulumi up --replace` would run it again, so the cluster remembers which have been used.
# needs: lib/api

used_grants() {
  kube --namespace kube-system get configmap gpuplane-grants --ignore-not-found --output 'jsonpath={.data}' >"$WORK/grants"
}

use_grant() {
  kube apply --server-side --force-conflicts --field-manager "$STEP" --filename - <<<\
    "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"gpuplane-grants\",\"namespace\":\"kube-system\"},\"data\":{\"$STEP\":\"$REVISION\"}}"
}

# claim_grant WORD
claim_grant() {
  intent_is "$1" || return 1
  wait_for 120 "the API to answer" used_grants
  [[ $(<"$WORK/grants") != *"\"$STEP\":\"$REVISION\""* ]] || return 1
  # A restored snapshot may be older than the use.
  [[ $(<"$WORK/grants") != *"\"spent.$REVISION\""* ]] || return 1
  wait_for 60 "the API to take a write" use_grant
}
