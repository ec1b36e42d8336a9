# shellcheck shell=bash
# On a control plane: clears the way for one node and mints its short-lived join credentials.
# needs: lib/api lib/encryption lib/etcd lib/grant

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

# own_certificates PATCH-TYPE TOKEN: `merge` makes the token their only owner, `strategic` one more.
# Kubernetes deletes the Secret with its last owner, be that spent or expired.
own_certificates() {
  local name=bootstrap-token-${2%.*} uid
  uid=$(kube --namespace kube-system get secret "$name" --output 'jsonpath={.metadata.uid}') &&
    kube --namespace kube-system patch secret kubeadm-certs --type "$1" --patch \
      "{\"metadata\":{\"ownerReferences\":[{\"apiVersion\":\"v1\",\"kind\":\"Secret\",\"name\":\"$name\",\"uid\":\"$uid\"}]}}"
}

# share_certificates TOKEN: sets the caller's `certificate_key`. kubeadm has one Secret for all who join, so they share a key.
share_certificates() {
  local file=$RUN_DIR/certificate-key run=${REVISION##*-} uploaded_by="" patch=strategic
  if [[ -f $file ]]; then read -r uploaded_by certificate_key <"$file"; fi
  if [[ $uploaded_by != "$run" ]]; then
    certificate_key=$(kubeadm init phase upload-certs --upload-certs --config /etc/gpuplane/kubeadm-init.yaml | tail -n 1)
    [[ $certificate_key =~ ^[0-9a-f]{64}$ ]] || fail "kubeadm printed no certificate key."
    (umask 077 && echo "$run $certificate_key" >"$file")
    patch=merge
  fi
  wait_for 60 "the uploaded certificates to be tied to the join token" own_certificates "$patch" "$1"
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
