# shellcheck shell=bash
# Runs on the VIP's holder. The host itself puts kube-vip back, so a lost connection or a killed command cannot prevent it.

MANIFEST=/etc/kubernetes/manifests/kube-vip.yaml
ASIDE=/etc/kubernetes/kube-vip.yaml.failover-test

kube_vip_runs() { [[ -n $(crictl ps --quiet --name '^kube-vip$') ]]; }

has_vip() { [[ -n $(ip -o -4 address show to "$VIP/32") ]]; }

lease_holder() { kube --namespace kube-system get lease plndr-cp-lock --output 'jsonpath={.spec.holderIdentity}'; }

has_moved() {
  HOLDER=$(lease_holder) && [[ -n $HOLDER && $HOLDER != "$NODE" ]] && ! has_vip && vip_ready
}

put_back() { [[ ! -e $ASIDE ]] || mv "$ASIDE" "$MANIFEST"; }

# within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return 1
    sleep 0.5
  done
}

failover() {
  local started
  mkdir -p /run/gpuplane && exec 9>>/run/gpuplane/host.lock || return
  flock --nonblock 9 || { echo "refused another gpuplane run is changing $NODE" && return; }
  has_vip || { echo "refused $NODE no longer has the VIP" && return; }
  trap put_back EXIT
  trap exit TERM INT HUP
  mv "$MANIFEST" "$ASIDE" || return
  started=$SECONDS
  if within "$MOVE_SECONDS" has_moved; then
    echo "moved $HOLDER $((SECONDS - started))"
  elif [[ $HOLDER == "$NODE" || -z $HOLDER ]]; then
    echo "stuck no other control plane took the lease"
  elif has_vip; then
    echo "stuck $HOLDER took the lease, but $NODE kept the address"
  else
    echo "stuck $HOLDER took the lease, but $VIP does not answer $NODE"
  fi
  put_back
  if within "$RETURN_SECONDS" kube_vip_runs && within "$RETURN_SECONDS" vip_ready; then echo restored; fi
}
