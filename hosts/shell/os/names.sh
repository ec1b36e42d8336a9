# shellcheck shell=bash
# The host's name, and its resolver.

RESOLV_CONF=/etc/resolv.conf

set_hostname() {
  track hostname hostname
  [[ $(uname -n) == "$NODE_NAME" ]] || hostname "$NODE_NAME" || hostnamectl set-hostname "$NODE_NAME"
  if [[ -d /etc/cloud/cloud.cfg.d ]]; then put_group cloud-init; fi
}

# A resolver that works is the owner's. Pods get a file of our own, so this one only has to exist.
ensure_resolv_conf() {
  track present "$RESOLV_CONF"
  [[ ! -e $RESOLV_CONF ]] || return 0
  if [[ -L $RESOLV_CONF ]]; then mv -fT "$RESOLV_CONF" "$RESOLV_CONF.before-gpuplane"; fi
  say "writing $RESOLV_CONF"
  replace_file /etc/gpuplane/resolv.conf "$RESOLV_CONF" 0644
}
