# shellcheck shell=bash
# On one control plane: hands out the file that encrypts Secrets. A cluster that has none gets one that so far only reads.
# needs: lib/encryption

main() {
  local in_use provider
  intent_is adopt || return 0
  in_use=$(encryption_in_use)
  if [[ -z $in_use && ! -f $ENCRYPTION ]]; then
    provider=$(new_key_provider)
    write_encryption "$NO_ENCRYPTION" "$provider"
  fi
  base64 -w 0 "${in_use:-$ENCRYPTION}" | result
}
