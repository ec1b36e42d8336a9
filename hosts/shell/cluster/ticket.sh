# shellcheck shell=bash
# On a control plane: clears the way for one node and mints its short-lived join credentials.
# needs: lib/api lib/encryption lib/etcd lib/grant

KUBEADM_CONFIG=/etc/gpuplane/kubeadm-init.yaml
SHARED_KEY=/etc/kubernetes/pki/sa.key

node_is_silent() {
  local ready
  ready=$(kube get node "$NODE_NAME" --ignore-not-found --output 'jsonpath={.status.conditions[?(@.type=="Ready")].status}') &&
    [[ $ready != True ]]
}

# kubeadm refuses a name that a Ready Node has. A reinstalled host's Node is kept, with its labels, once it falls silent;
# that of an unfinished join never would.
free_the_name() {
  if intent_is join-again; then
    wait_for 60 "the Node of the unfinished join to be deleted" kube delete node "$NODE_NAME" --ignore-not-found
  else
    wait_for 120 "the old Node $NODE_NAME to become NotReady" node_is_silent
  fi
}

create_token() {
  kubeadm token create --kubeconfig "$ADMIN_CONF" --ttl 15m --description "gpuplane: $NODE_NAME joins" --print-join-command >"$WORK/join-command"
}

# own_certificates PATCH-TYPE TOKEN RUN: `merge` makes the token their only owner, `strategic` one more.
# Kubernetes deletes the Secret with its last owner, be that spent or expired.
own_certificates() {
  local name=bootstrap-token-${2%.*} uid owner
  uid=$(kube --namespace kube-system get secret "$name" --output 'jsonpath={.metadata.uid}') || return 1
  owner="{\"apiVersion\":\"v1\",\"kind\":\"Secret\",\"name\":\"$name\",\"uid\":\"$uid\"}"
  kube --namespace kube-system patch secret kubeadm-certs --type "$1" \
    --patch "{\"metadata\":{\"annotations\":{\"gpuplane.io/run\":\"$3\"},\"ownerReferences\":[$owner]}}"
}

# share_certificates TOKEN: sets the caller's `certificate_key`. kubeadm has one Secret for all who join, so the tickets
# of a run share its key. That is made from a key which the Secret itself holds, and so need not be kept anywhere.
share_certificates() {
  local run=${REVISION##*-} uploaded_by config patch=strategic
  certificate_key=$(cat - "$SHARED_KEY" <<<"$run" | sha256sum | cut -d ' ' -f 1)
  uploaded_by=$(kube --namespace kube-system get secret kubeadm-certs --ignore-not-found --output 'jsonpath={.metadata.annotations.gpuplane\.io/run}')
  if [[ $uploaded_by != "$run" ]]; then
    config=$(<"$KUBEADM_CONFIG")
    # The first document is the InitConfiguration. On the command line, the key would be in the process list.
    printf 'certificateKey: "%s"\n%s\n' "$certificate_key" "$config" >"$WORK/init.yaml"
    kubeadm init phase upload-certs --upload-certs --config "$WORK/init.yaml" >"$WORK/uploaded"
    grep -qxFf - "$WORK/uploaded" <<<"$certificate_key" || fail "kubeadm did not upload the certificates under our key."
    patch=merge
  fi
  wait_for 60 "the uploaded certificates to be tied to the join token" own_certificates "$patch" "$1" "$run"
}

main() {
  local token ca_hash certificate_key="" secrets_key=""
  claim_grant join || return 0
  free_the_name
  if [[ $ROLE == control-plane ]]; then remove_etcd_member_at "$NODE_ADDRESS"; fi
  wait_for 120 "the API to answer at the VIP" vip_ready
  wait_for 120 "the API to take a join token" create_token
  token=$(grep -oE '[a-z0-9]{6}\.[a-z0-9]{16}' "$WORK/join-command")
  ca_hash=$(grep -oE 'sha256:[0-9a-f]{64}' "$WORK/join-command")
  if [[ $ROLE == control-plane ]]; then
    share_certificates "$token"
    secrets_key=$(base64 -w 0 "$ENCRYPTION")
  fi
  result <<<"$token $ca_hash $certificate_key $secrets_key"
}
