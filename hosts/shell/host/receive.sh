# shellcheck shell=bash
# Stores the attachments that this run's steps will read, and drops those that none of them names.

# store DIGEST TEXT
store() {
  printf '%s' "$2" >"$ATTACHMENTS/.new.$$"
  sha256sum --check --quiet <<<"$1  $ATTACHMENTS/.new.$$"
  mv -fT "$ATTACHMENTS/.new.$$" "$ATTACHMENTS/$1"
}

receive() {
  local index path
  set -euo pipefail
  umask 077
  mkdir -p "$ATTACHMENTS"
  for index in "${!DIGESTS[@]}"; do store "${DIGESTS[index]}" "${TEXTS[index]}"; done
  for path in "$ATTACHMENTS"/*; do
    [[ " ${WANTED[*]} " == *" ${path##*/} "* ]] || rm -f "$path"
  done
}
