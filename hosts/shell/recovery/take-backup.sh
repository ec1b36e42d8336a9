# shellcheck shell=bash
# Takes one backup, for the timer or for `gpuplane backup`.
# needs: recovery/snapshot

main() {
  take_snapshot "$LABEL" "$KEEP"
  result <<<"$SNAPSHOT"
}
