# shellcheck shell=bash
# Writes every Secret back as it is, which has the API server encrypt it.
# needs: lib/api

# One that somebody has changed or deleted meanwhile needs nothing more.
rewrite_secrets() {
  KUBE_TIMEOUT=120s kube get secrets --all-namespaces --output json >"$WORK/secrets" || return 1
  kube replace --validate=false --filename "$WORK/secrets" >/dev/null 2>"$WORK/errors" && return 0
  [[ -s $WORK/errors ]] && ! grep -vE '^Error from server \((Conflict|NotFound)\)' "$WORK/errors"
}

main() {
  intent_is adopt || return 0
  wait_for 600 "every Secret to be written again" rewrite_secrets
}
