# shellcheck shell=bash
# The hourly timer's run: renews this control plane's certificates when they are due.
# needs: lib/membership lib/static-pods lib/turn recovery/certificates recovery/layout

# From here on, a short loss of the quorum is the lesser harm.
LAST_CHANCE_SECONDS=$((2 * 86400))

# Of the soonest leaf. kubelet renews its own, and kubeadm no authority's.
seconds_left() {
  local end
  end=$(certificate_expiries | awk '$1 !~ /(^|-)ca$/ && $1 != "kubelet-client" { print $2 }' | sort -n | sed -n 1p)
  [[ -n $end ]] || fail "No certificate in $PKI can be read."
  echo $((end - $(date +%s)))
}

# Sets the caller's `left`.
exit_unless_due() {
  [[ ! -e $UNDER_WAY && ! -e $ATTEMPT && $(membership) == member ]] || exit 0
  left=$(seconds_left)
  ((left < RENEW_BEFORE_DAYS * 86400)) || [[ -e $RESTART_OWED ]] || exit 0
}

main() {
  local left node
  # Others take the host's lock for a sign that it is being changed, so a mere look does without.
  exit_unless_due
  take_lock host
  # The lock's last holder may have renewed them.
  exit_unless_due
  explain_with explain_static_pods etcd kube-apiserver
  if ((left <= 0)); then
    renew_expired
    return
  fi
  node=$(maintained_node "$(read_turn)")
  if [[ -n $node ]] && ((left >= LAST_CHANCE_SECONDS)); then
    say "$node is under maintenance, so the certificates wait for a later hour"
    return
  fi
  # A maintenance that nobody ends must not cost the API. The control planes then take turns beside it.
  if [[ -n $node ]]; then TURN+=-renewal; fi
  # shellcheck disable=SC2034 # lib/vip reads them
  NODE_NAME=$(uname -n) NODE_ADDRESS=$(own_api_address)
  # The turn comes first: its holder's etcd is down for a good reason.
  take_turn
  if ((left < LAST_CHANCE_SECONDS)); then
    renew_certificates regardless
  elif all_members_healthy; then
    renew_certificates
  else
    say "an etcd member is unhealthy, so the certificates wait for a later hour"
    end_turn
  fi
}
