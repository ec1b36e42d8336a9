# shellcheck shell=bash
# Programs are fetched and tried in a stage before anything is drained or replaced. An upgrade fills it on every host first.
# needs: lib/download lib/files lib/mirror lib/record

PREPARED=/usr/local/.gpuplane-prepared

# stage NAME VERSION COMMAND...: the command fills $STAGE, which gets its name only when it has succeeded.
stage() {
  [[ ! -d $PREPARED/$1-$2 ]] || return 0
  fresh_stage
  "${@:3}"
  install -d -m 0700 "$PREPARED"
  mv -T "$STAGE" "$PREPARED/$1-$2"
}

# unstage NAME...
unstage() {
  local name
  for name in "$@"; do rm -rf "${PREPARED:?}/$name"-*; done
  rmdir "$PREPARED" 2>/dev/null || true
}

unpack() {
  download_from_bundle "$1" "$STAGE/archive"
  tar --extract --gzip --no-same-owner --file "$STAGE/archive" --directory "$STAGE"
  rm "$STAGE/archive"
}

fetch_containerd() {
  unpack "$CONTAINERD_PATH"
  expect_version "$1" "$STAGE/bin/containerd" --version
}

fetch_runc() {
  download_from_bundle "$RUNC_PATH" "$STAGE/runc"
  chmod 0755 "$STAGE/runc"
  expect_version "$1" "$STAGE/runc" --version
}

# fetch_kubernetes VERSION PROGRAM VERSION-ARGUMENT...
fetch_kubernetes() {
  download_kubernetes "$2" "$STAGE/$2"
  chmod 0755 "$STAGE/$2"
  expect_version "$1" "$STAGE/$2" "${@:3}"
}

stage_containerd() { stage containerd "$1" fetch_containerd "$1"; }
stage_runc() { stage runc "$1" fetch_runc "$1"; }
stage_crictl() { stage crictl "$1" unpack "$CRICTL_PATH"; }
stage_cni() { stage cni "$1" unpack "$CNI_PLUGINS_PATH"; }
stage_kubeadm() { stage kubeadm "$1" fetch_kubernetes "$1" kubeadm version --output short; }
stage_kubectl() { stage kubectl "$1" fetch_kubernetes "$1" kubectl version --client; }
stage_kubelet() { stage kubelet "$1" fetch_kubernetes "$1" kubelet --version; }

# is_current NOTE PROGRAM...
is_current() {
  local program
  ! note_changed "$1" || return 1
  for program in "${@:2}"; do
    as_recorded program "$program" && continue
    # The mirror is asked for the stack file's versions only.
    if [[ " ${HELD_NOTES[*]:-} " == *" $1 "* ]]; then fail "$program was changed, and cannot be repaired while the node is held. Put it back, or remove the node's hold."; fi
    return 1
  done
}

# check_containerd_config VERSION: leaves the new file in $WORK/config.toml.
check_containerd_config() {
  local containerd=$PREPARED/containerd-$1/bin/containerd
  [[ -x $containerd ]] || containerd=containerd
  content_of config /etc/containerd/config.toml >"$WORK/config.toml"
  "$containerd" --config "$WORK/config.toml" config dump >/dev/null ||
    fail "containerd rejects its new configuration. Check containerd.config in the stack file, and /etc/containerd/conf.d."
}

# pull_control_plane_images KUBEADM VERSION
pull_control_plane_images() {
  local images image
  images=$("$1" config images list --kubernetes-version "$2")
  for image in $images "$KUBE_VIP_IMAGE"; do
    [[ $image == */kube-proxy:* ]] || pull_image "$image"
  done
}
