# shellcheck shell=bash
# Encrypts backups to a key whose private half is on no host. hosts/recovery/archive/host-cipher.ts reads them.

# In the PKI, so that each backup holds it and a restore brings it back.
BACKUP_KEY=/etc/kubernetes/pki/backup.pub
ENCRYPTED_MARK=gpuplane-backup

encryption_header() {
  local fingerprint
  fingerprint=$(openssl pkey -pubin -in "$BACKUP_KEY" -outform DER | sha256sum) || fail "$BACKUP_KEY holds no public key. Run pulumi up."
  echo "$ENCRYPTED_MARK 1 ${fingerprint%% *}"
}

is_encrypted() { cmp -s <(head -c ${#ENCRYPTED_MARK} "$1") <(printf %s "$ENCRYPTED_MARK"); }

# encrypt_backup PLAIN NEW-FILE. The secret lies in memory alone, and only until the file has been read back.
encrypt_backup() {
  local secret=$WORK/backup-secret header wrapped
  local cipher=(openssl enc -aes-256-ctr -pbkdf2 -iter 10000 -md sha256 -pass "file:$secret")
  header=$(encryption_header)
  openssl rand -hex 32 >"$secret"
  wrapped=$(openssl pkeyutl -encrypt -pubin -inkey "$BACKUP_KEY" -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256 -in "$secret" | base64 --wrap 0)
  install -m 0600 /dev/null "$2"
  printf '%s\n' "$header" "$wrapped" >>"$2"
  "${cipher[@]}" <"$1" >>"$2"
  tail -n +3 "$2" | "${cipher[@]}" -d | cmp -s - "$1" || fail "The encrypted backup does not read back as it was written."
  rm "$secret"
}
