# shellcheck shell=bash
# Moves the API's shared address off a control plane that is about to leave.
# needs: lib/membership lib/vip

main() {
  intent_is leave && [[ $(membership) == member ]] || return 0
  hand_over_the_address
}
