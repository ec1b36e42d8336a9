# shellcheck shell=bash
# The host's name, and its resolver.
# needs: lib/files lib/record

RESOLV_CONF=/etc/resolv.conf

set_hostname() {
  track hostname hostname
  [[ $(uname -n) == "$NODE_NAME" ]] || hostname "$NODE_NAME" || hostnamectl set-hostname "$NODE_NAME"
  if [[ -d /etc/cloud/cloud.cfg.d ]]; then put_group cloud-init; fi
}

# A resolver that exists is the owner's, unless it is still the copy that we made. Ask before the original is written.
claim_resolv_conf() {
  if [[ ! -e $RESOLV_CONF ]] || cmp -s "$RESOLV_CONF" "$POD_RESOLV_CONF"; then owe copy-resolv-conf; fi
  track present "$RESOLV_CONF"
}

copy_resolv_conf() {
  ! cmp -s "$RESOLV_CONF" "$POD_RESOLV_CONF" || return 0
  if [[ -L $RESOLV_CONF ]]; then mv -fT "$RESOLV_CONF" "$RESOLV_CONF.before-gpuplane"; fi
  say "writing $RESOLV_CONF"
  replace_file "$POD_RESOLV_CONF" "$RESOLV_CONF" 0644
}
