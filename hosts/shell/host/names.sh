# shellcheck shell=bash
# Names without DNS. It is a step of its own, since it is all that another node's arrival changes here.
# needs: lib/files lib/record

# cloud-init makes /etc/hosts anew from its templates at each boot.
main() {
  local path block
  block=$(printf '%s\n' "${SERVICE_HOSTS[@]}" "${NODE_HOSTS[@]}" "${EXTRA_HOSTS[@]}")
  begin_record
  for path in /etc/hosts /etc/cloud/templates/hosts.*.tmpl; do put_block "$path" "$block"; done
  write_record
}
