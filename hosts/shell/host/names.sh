# shellcheck shell=bash
# Names without DNS. It is a step of its own, since it is all that another node's arrival changes here.

# cloud-init makes /etc/hosts anew from its templates at each boot.
main() {
  local path
  begin_record
  for path in /etc/hosts /etc/cloud/templates/hosts.*.tmpl; do put_block "$path" "$HOSTS_BLOCK"; done
  write_record
}
