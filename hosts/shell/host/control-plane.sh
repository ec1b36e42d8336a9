# shellcheck shell=bash
# Keeps a member's control plane as the stack file has it: its version, its arguments and its certificates.
# On a host that has yet to join, it only writes the files.
# needs: lib/observe lib/api lib/encryption lib/etcd lib/files lib/programs lib/record lib/services lib/membership
# needs: lib/grant lib/turn recovery/snapshot lib/static-pods lib/vip recovery/certificates lib/root-kubeconfig

KUBEADM_CONFIG=/etc/gpuplane/kubeadm-init.yaml
SERVING=/etc/kubernetes/pki/apiserver
# Outlives a killed step, whose half-made change is then not taken for the last good state.
LAST_GOOD=$STATE_DIR/last-good

owe_what_is_due() {
  local name
  if grep -qvxF "$VERSION" <<<"$(component_versions)"; then owe upgrade; fi
  if note_changed certificateNames; then owe issue-serving-certificate,restart-kube-apiserver; fi
  for name in "${COMPONENTS[@]}"; do
    if note_changed "restart.$name"; then owe "restart-$name"; fi
  done
  if note_changed clusterConfiguration; then owe upload-configuration; fi
  if is_granted renew; then owe renew-certificates; fi
}

has_work() { compgen -G "$STATE_DIR/owed/$STEP.*" >/dev/null; }

cluster_is_at_version() {
  kube --namespace kube-system get configmap kubeadm-config --output 'jsonpath={.data.ClusterConfiguration}' >"$WORK/uploaded" ||
    fail "The ConfigMap kube-system/kubeadm-config cannot be read."
  grep -qxF "kubernetesVersion: $VERSION" "$WORK/uploaded"
}

# It would keep the certificate that the upgrade has just replaced until that expires, and then never take the address again.
restart_kube_vip() {
  local container
  container=$(container_of kube-vip)
  if [[ -n $container ]]; then crictl stop --timeout 10 "$container"; fi
  wait_for 120 "kube-vip to run" component_replaced kube-vip "$container"
  wait_for 120 "the API to answer at the VIP" vip_ready
}

# Without its add-on phase, kubeadm leaves the Corefile alone.
upgrade() {
  local images flags=(--skip-phases addon --ignore-preflight-errors "CreateJob,CoreDNSUnsupportedPlugins,CoreDNSMigration${IGNORED_PREFLIGHT:+,$IGNORED_PREFLIGHT}")
  take_turn
  wait_for 90 "every etcd member to be healthy" all_members_healthy
  # A run that is cut off may have recorded the new version without having finished.
  cluster_is_at_version || owe apply
  say "upgrading the control plane to $VERSION"
  if is_owed apply; then
    settle apply kubeadm upgrade apply "$VERSION" --yes "${flags[@]}"
  else
    kubeadm upgrade node "${flags[@]}"
  fi
  await_control_plane
  restart_kube_vip
  end_turn
  images=$(kubeadm config images list --kubernetes-version "$VERSION")
  wait_for 60 "CoreDNS to take its new image" \
    kube --namespace kube-system set image deployment/coredns "coredns=$(grep /coredns: <<<"$images")"
}

keep_last_good() {
  [[ ! -d $LAST_GOOD ]] || return 0
  install -d -m 0700 "$LAST_GOOD.draft"
  cp -a "$MANIFESTS/$1.yaml" "$SERVING".{crt,key} "$LAST_GOOD.draft/"
  mv -T "$LAST_GOOD.draft" "$LAST_GOOD"
}

put_last_good_back() {
  local file
  for file in "$LAST_GOOD"/*.yaml; do replace_file "$file" "$MANIFESTS/${file##*/}" 0600; done
  replace_file "$LAST_GOOD/apiserver.key" "$SERVING.key" 0600
  replace_file "$LAST_GOOD/apiserver.crt" "$SERVING.crt" 0644
  rm -rf "$LAST_GOOD"
  if is_owed restart-kube-apiserver; then owe issue-serving-certificate; fi
  echo "The last manifest that worked is back. Fix the stack file and run again."
}

issue_serving_certificate() {
  rm -f "$SERVING".{crt,key}
  kubeadm init phase certs apiserver --config "$KUBEADM_CONFIG"
}

serves_name() {
  curl --disable --silent --show-error --output /dev/null --max-time 3 --cacert "$CLUSTER_CA" --connect-to "::$NODE_ADDRESS:6443" "https://$1:6443/livez"
}

# takes_new_settings NAME OLD-CONTAINER
takes_new_settings() {
  if crashes "$1" "$2"; then fail "$1 does not start with its new settings."; fi
  component_replaced "$@"
}

restart_component() {
  local name=$1 container before certificate_name
  say "reconfiguring $name"
  container=$(container_of "$name")
  before=$(<"$MANIFESTS/$name.yaml")
  keep_last_good "$name"
  undo_with put_last_good_back
  explain_with explain_static_pods "$name"
  settle issue-serving-certificate issue_serving_certificate
  kubeadm init phase control-plane "${name#kube-}" --config "$KUBEADM_CONFIG"
  # kubelet restarts a pod only for a changed manifest, but the files that it names may have changed too.
  if [[ $(<"$MANIFESTS/$name.yaml") == "$before" && -n $container ]]; then crictl --timeout 60s stop --timeout 10 "$container"; fi
  wait_for 240 "$name to be healthy with its new settings" takes_new_settings "$name" "$container"
  for certificate_name in "${CERTIFICATE_NAMES[@]}"; do
    wait_for 30 "the API server's certificate to hold $certificate_name" serves_name "${certificate_name/#\*/any}"
  done
  undo_with
  rm -rf "$LAST_GOOD"
  if [[ $name == kube-apiserver ]]; then record_note certificateNames; fi
}

# settle_noted ACTION NOTE COMMAND...: a later part may fail, and the edit then be undone. The next run must see this part.
settle_noted() {
  is_owed "$1" || return 0
  "${@:3}"
  record_note "$2"
  settle "$1" true
}

# `pulumi up --target` leaves out the step that saves etcd.
save_etcd_once() {
  local STEP=etcd-snapshot REVISION=snapshot-${REVISION##*-}
  api_ready && used_grants || return 0
  [[ $(<"$WORK/grants") != *"\"$REVISION\""* ]] || return 0
  take_snapshot before-change
  use_grant || true
}

kubelet_reports() {
  local ready
  ready=$(kube get node "$NODE_NAME" --ignore-not-found --output 'jsonpath={.status.conditions[?(@.type=="Ready")].status}') &&
    { [[ $ready != Unknown ]] || ! kubelet_healthy; }
}

converge() {
  local name
  PATH=$PREPARED/kubeadm-$VERSION:$PATH
  start_unit containerd
  start_unit kubelet
  explain_with explain_static_pods etcd kube-apiserver
  if [[ -d $LAST_GOOD ]]; then put_last_good_back; fi
  require_encryption_file
  if api_ready; then refuse_during_maintenance kube; fi
  if compgen -G "$STATE_DIR/owed/$STEP.re*" >/dev/null || is_owed upgrade; then save_etcd_once; fi
  if is_owed upgrade || is_owed restart-kube-apiserver || is_owed renew-certificates; then hand_over_the_address; fi
  settle upgrade upgrade
  for name in "${COMPONENTS[@]}"; do settle_noted "restart-$name" "restart.$name" restart_component "$name"; done
  # Only now, since the nodes that join later start from it.
  settle_noted upload-configuration clusterConfiguration wait_for 120 "the cluster to take its new configuration" kubeadm init phase upload-config all --config "$KUBEADM_CONFIG"
  settle renew-certificates renew_certificates
  await_control_plane
  # Its kubelet may be backing off from the API server that was down. One that is broken is a later step's to mend.
  wait_for 180 "the kubelet of $NODE_NAME to report" kubelet_reports
}

main() {
  begin_record
  put_group always
  install -d -m 0700 "$AUDIT_LOGS"
  if [[ $(membership) == member && ! -e $ATTEMPT ]]; then
    owe_what_is_due
    if has_work; then converge; fi
    copy_kubeconfig_for_root
  else
    rm -f "$STATE_DIR/owed/$STEP".*
  fi
  write_record
}
