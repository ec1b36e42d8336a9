# shellcheck shell=bash
# Takes a backup for `gpuplane backup`, which may have no key to decrypt one with, and deletes it once it is fetched.
# needs: recovery/snapshot

main() {
  PLAIN=true take_snapshot manual
  result <<<"$SNAPSHOT"
}
