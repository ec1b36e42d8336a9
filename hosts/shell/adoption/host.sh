# shellcheck shell=bash
# Keeps a copy of what the later steps replace, and marks the host as being taken over.
# needs: lib/encryption lib/record

set_originals_aside() {
  local path aside=$STATE_DIR/set-aside/before-adoption
  [[ ! -d $aside ]] || return 0
  rm -rf "$aside.draft"
  install -d -m 0700 "$aside.draft"
  for path in /etc/{hosts,crictl.yaml,containerd,kubernetes/manifests} /etc/systemd/system/{containerd,kubelet}.service* /var/lib/kubelet/config.yaml; do
    if [[ -e $path ]]; then cp -a --parents "$path" "$aside.draft/"; fi
  done
  mv -T "$aside.draft" "$aside"
  say "the host's own files are kept in $aside"
}

main() {
  intent_is adopt || return 0
  begin_record
  set_originals_aside
  # The file of an API server that runs with it may be further along.
  if [[ $ROLE == control-plane && $(encryption_in_use) != "$ENCRYPTION" ]]; then receive_encryption_key "$SECRETS_KEY"; fi
  write_record
}
