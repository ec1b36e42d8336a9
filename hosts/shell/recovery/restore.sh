# shellcheck shell=bash
# A host's part in a restore, phase by phase. A restore that starts again finds nothing that it cannot go on from.
# needs: lib/observe lib/api lib/encryption lib/etcd lib/files lib/services lib/membership lib/static-pods
# needs: recovery/certificates recovery/layout recovery/quota recovery/snapshot lib/root-kubeconfig

ETCD_DATA=/var/lib/etcd
INIT_CONFIG=/etc/gpuplane/kubeadm-init.yaml

init_phase() { kubeadm init phase "$@" --config "$INIT_CONFIG"; }

# The etcd that will read the data is the one to write it.
etcd_image() {
  local manifest
  if manifest=$(manifest_of etcd); then image_of "$manifest"; else kubeadm config images list --config "$INIT_CONFIG" | grep '/etcd:'; fi
}

stage_pki() {
  local entry file name
  for entry in "${PKI_FILES[@]}"; do
    file=$RESTORE_DIR/pki/${entry#*:}
    mkdir -p "${file%/*}"
    base64 -d <<<"${entry%%:*}" >"$file"
    if [[ $file == *.crt ]]; then chmod 0644 "$file"; else chmod 0600 "$file"; fi
  done
  for name in "${LEAF_CERTIFICATES[@]}"; do rm -f "$RESTORE_DIR/pki/$name".{crt,key}; done
}

restore_stage() {
  local snapshot=$RESTORE_DIR/snapshot.db size old=0 image
  [[ $(digest_of <"$snapshot") == "$SNAPSHOT_SHA256" ]] || fail "The snapshot did not arrive whole."
  rm -rf "$RESTORE_DIR"/{etcd,pki}
  size=$(stat -c %s "$snapshot")
  mkdir -p "$ETCD_DATA"
  chmod 0700 "$ETCD_DATA"
  # Where etcd has a disk of its own, its old data moves to this one.
  if [[ $(stat -c %d "$ETCD_DATA") != "$(stat -c %d "$RESTORE_DIR")" ]]; then
    old=$(du --summarize --block-size 1 "$ETCD_DATA" | cut -f 1)
    require_room "$ETCD_DATA" $((size + (128 << 20) - old))
  fi
  require_room "$RESTORE_DIR" $((size + old + (128 << 20)))
  start_unit containerd
  wait_for 60 "containerd to serve the CRI" crictl version
  image=$(etcd_image)
  crictl inspecti --quiet "$image" >/dev/null || crictl pull "$image"
  etcd_utility "$image" "$RESTORE_DIR" snapshot restore "$snapshot" --data-dir "$RESTORE_DIR/etcd" --name "$NODE_NAME" \
    --initial-advertise-peer-urls "https://$NODE_ADDRESS:2380" --initial-cluster "$INITIAL_CLUSTER" --initial-cluster-token "$ETCD_TOKEN" \
    --bump-revision "$BUMP" --mark-compacted
  rm "$snapshot"
  fits_quota "$RESTORE_DIR/etcd/member/snap/db" || etcd_utility "$image" "$RESTORE_DIR" defrag --data-dir "$RESTORE_DIR/etcd"
  stage_pki
}

nothing_listens() { ! ss --no-header --listening --tcp --numeric '( sport = :2379 or sport = :2380 or sport = :6443 )' | grep .; }

restore_stop() {
  local name pod
  echo "$CLUSTER_ID" >"$UNDER_WAY"
  rm -f "$RESTART_OWED"
  systemctl stop kubelet
  mkdir -p "$PARKED"
  for name in "${STATIC_PODS[@]}"; do
    if [[ -f $MANIFESTS/$name.yaml ]]; then mv -f "$MANIFESTS/$name.yaml" "$PARKED/"; fi
  done
  sync --file-system "$PARKED" /etc
  stop_static_pods
  for name in "${STATIC_PODS[@]}"; do
    for pod in $(crictl pods --quiet --namespace '^kube-system$' --name "^$name-$NODE_NAME\$"); do crictl --timeout 60s rmp --force "$pod"; done
  done
  wait_for 30 "etcd and the API server to have stopped" nothing_listens
}

swap_data() {
  local aside
  aside=$STATE_DIR/set-aside/$(date +%Y%m%dT%H%M%S)-restore
  if [[ -d $ETCD_DATA/member || -d $PKI ]]; then
    say "setting the old data aside in $aside"
    install -d -m 0700 "$aside" "$aside/etcd"
    if [[ -d /etc/kubernetes ]]; then cp -a /etc/kubernetes "$aside/"; fi
    if [[ -d $ETCD_DATA/member ]]; then mv "$ETCD_DATA/member" "$aside/etcd/"; fi
  fi
  mv -T "$RESTORE_DIR/etcd/member" "$ETCD_DATA/member"
  if command -v restorecon >/dev/null; then restorecon -R "$ETCD_DATA"; fi
}

# Leaf certificates name one node or have a year to live, so each control plane makes its own from the backup's CAs.
make_credentials() {
  local name
  for name in "${LEAF_CERTIFICATES[@]}"; do rm -f "$PKI/$name".{crt,key}; done
  rm -f /etc/kubernetes/{admin,controller-manager,scheduler,kubelet}.conf
  while read -r name; do
    replace_file "$RESTORE_DIR/pki/$name" "$PKI/$name" "$(stat -c %a "$RESTORE_DIR/pki/$name")"
  done < <(find "$RESTORE_DIR/pki" -type f -printf '%P\n')
  # The backup of a cluster that was made without a key.
  [[ -f $ENCRYPTION ]] || write_encryption 'identity: {}'
  init_phase certs all
  for name in admin controller-manager scheduler kubelet; do init_phase kubeconfig "$name"; done
  copy_kubeconfig_for_root
  # Left inside kubelet.conf, the certificate would never be rotated.
  issue_own_kubelet_certificate "$NODE_NAME"
  kubectl --kubeconfig /etc/kubernetes/kubelet.conf config set-credentials "system:node:$NODE_NAME" \
    --client-certificate "$KUBELET_CERTIFICATE" --client-key "$KUBELET_CERTIFICATE"
}

# A survivor keeps its own manifests, so that a restore upgrades and reconfigures nothing.
make_manifests() {
  local name
  mkdir -p "$MANIFESTS"
  for name in "$PARKED"/*.yaml; do mv -f "$name" "$MANIFESTS/"; done
  [[ -f $MANIFESTS/etcd.yaml ]] || init_phase etcd local
  for name in apiserver controller-manager scheduler; do
    [[ -f $MANIFESTS/kube-$name.yaml ]] || init_phase control-plane "$name"
  done
}

restore_start() {
  swap_data
  make_credentials
  sync --file-system "$ETCD_DATA" "$PKI"
  make_manifests
  raise_quota_for "$ETCD_DATA/member/snap/db"
  rm -f "$ATTEMPT" "$STATE_DIR/cleaning"
  [[ -f /var/lib/kubelet/config.yaml ]] || init_phase kubelet-start
  start_unit kubelet
}

# A snapshot holds the alarms of its time, and no member is healthy while one is up.
restore_disarm() {
  explain_with explain_static_pods etcd
  wait_for 240 "the restored etcd to have a quorum" etcdctl alarm disarm
}

members_are_restored() {
  local members
  members=$(etcd_members) || return 1
  echo "$members"
  [[ $(cut -d ' ' -f 2- <<<"$members" | sort) == "$(printf '%s voter healthy\n' "${ADDRESSES[@]}" | sort)" ]]
}

restore_check() {
  local status
  explain_with explain_static_pods etcd kube-apiserver
  wait_for 240 "every etcd member to be healthy" members_are_restored
  status=$(etcdctl endpoint status --write-out json)
  if ! [[ $status =~ \"revision\":([0-9]+) ]] || ((BASH_REMATCH[1] < MIN_REVISION)); then fail "etcd does not serve the restored data."; fi
  wait_for 240 "this node's API server to be ready" api_ready
  # The API server decrypts every Secret that it lists.
  wait_for 60 "the Secrets to decrypt" kube get secrets --all-namespaces --no-headers
  wait_for 120 "the API to answer at the VIP" vip_ready
  wait_for 120 "the Node $NODE_NAME to register" kube get node "$NODE_NAME"
  # A control plane that joined after the backup has registered a plain Node.
  [[ -n $(kube get nodes --selector node-role.kubernetes.io/control-plane --field-selector "metadata.name=$NODE_NAME" --output name) ]] ||
    init_phase mark-control-plane
}

restore_worker() {
  explain_with journal_of kubelet
  restart_unit kubelet
  wait_for 120 "kubelet to be healthy" kubelet_healthy
}

restore_end() { rm -rf "$RESTORE_DIR"; }
