# shellcheck shell=bash
# The key that encrypts Secrets in etcd. The first control plane makes it, and each that joins gets it with its ticket.
# needs: lib/files

ENCRYPTION=/etc/kubernetes/pki/encryption.yaml
API_SERVER_MANIFEST=/etc/kubernetes/manifests/kube-apiserver.yaml
NO_ENCRYPTION='identity: {}'
OUR_KEY='secretbox: { keys: [{ name: key1, secret:'

# Nothing, where the API server has no such file.
encryption_in_use() { sed -n 's/^ *- --encryption-provider-config=//p' "$API_SERVER_MANIFEST"; }

# write_encryption PROVIDER-LINE...
write_encryption() {
  printf '%s\n' 'apiVersion: apiserver.config.k8s.io/v1' 'kind: EncryptionConfiguration' 'resources:' \
    '  - resources: [secrets]' '    providers:' "${@/#/      - }" >"$WORK/encryption"
  replace_file "$WORK/encryption" "$ENCRYPTION" 0600
}

new_key_provider() {
  local key
  key=$(head -c 32 /dev/urandom | base64)
  echo "$OUR_KEY \"$key\" }] }"
}

# The first provider writes, and each reads.
make_encryption_key() {
  local provider
  provider=$(new_key_provider)
  write_encryption "$provider" "$NO_ENCRYPTION"
}

# receive_encryption_key BASE64
receive_encryption_key() {
  [[ -n $1 ]] || fail "The ticket holds no encryption key."
  base64 -d <<<"$1" >"$WORK/encryption"
  replace_file "$WORK/encryption" "$ENCRYPTION" 0600
}

# A cluster that was made without a key goes on without one: a key on one API server would lock the others out.
require_encryption_file() {
  [[ ! -f $ENCRYPTION ]] || return 0
  ! grep -qe --encryption-provider-config "$API_SERVER_MANIFEST" ||
    fail "$ENCRYPTION is missing, and no Secret can be read without it. Copy it from another control plane or a backup."
  write_encryption "$NO_ENCRYPTION"
}
