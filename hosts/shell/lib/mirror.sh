# shellcheck shell=bash
# Points containerd at the mirror, and gets images from it.
# needs: lib/observe lib/download lib/files lib/record

STYLE_FILE=$STATE_DIR/mirror-style

PULL_SECONDS=900

# patient_pull IMAGE TRIES
# A proxy says nothing until it has stored a whole layer. containerd waits 30 s for that, and the proxy goes on fetching.
patient_pull() {
  local answer failures=0 deadline=$((SECONDS + PULL_SECONDS))
  until answer=$(crictl pull "$1" 2>&1); do
    echo "$answer"
    if [[ $answer =~ "awaiting response headers"|"504 Gateway" ]]; then
      ((SECONDS < deadline)) || fail "The mirror has not sent $1 after $PULL_SECONDS s. A proxy may still be fetching it: run again."
      say "the mirror is slow to send $1, and may still be fetching it"
      sleep 2
    else
      ((++failures < $2)) || return 1
      sleep $((failures - 1))
    fi
  done
}

pull_image() {
  crictl inspecti --quiet "$1" >/dev/null 2>&1 && return 0
  say "pulling $1"
  patient_pull "$1" 4 || fail "Could not pull $1 from the mirror."
}

pulls_work() {
  local image
  for image in "${PROOF_IMAGES[@]}"; do patient_pull "$image" 2 || return 1; done
}

# put_login GROUP PATH AUTHORIZATION. containerd reads these files at each pull, and sends their header to the token realm too.
put_login() {
  { content_of "$1" "$2" && printf '\n[header]\nauthorization = "%s"\n' "$3"; } >"$WORK/hosts.toml"
  mkdir -p "${2%/*}"
  umask 077
  put file "$WORK/hosts.toml" "$2" 0600
  umask 022
}

# put_registries STYLE
put_registries() {
  local entry path registry
  for entry in "${DECLARED[@]}"; do
    [[ $entry == "$1 "* ]] || continue
    path=${entry#* }
    registry=${path%/*}
    if [[ " ${PASSWORD_REGISTRIES[*]} " == *" ${registry##*/} "* ]]; then
      put_login "$1" "$path" "$(basic_authorization "$MIRROR_USER" "${GPUPLANE_MIRROR_PASSWORD:-}")"
    else
      put_text "$path" "${FILE_CONTENT[$entry]}"
    fi
  done
}

put_private_registries() {
  local login path user variable
  for login in "${REGISTRY_LOGINS[@]}"; do
    read -r path user variable <<<"$login"
    if [[ -v $variable ]]; then
      put_login login "$path" "$(basic_authorization "$user" "${!variable}")"
    else
      # A restore may have to do without the stack's secrets. The next `up` then finds this step unfinished.
      say "the password for $path is not at hand"
      # shellcheck disable=SC2034 # write_record reads it
      NOTES["script"]=incomplete
    fi
  done
}

# The label keeps kubelet from collecting images that it could not pull again. Each is unpacked when it is first run.
import_layout() {
  local reference named
  say "importing the images in $IMAGE_LAYOUT"
  tar --create --dereference --directory "$IMAGE_LAYOUT" oci-layout index.json blobs |
    ctr --namespace k8s.io images import --local --no-unpack --platform "linux/$(architecture)" --label io.cri-containerd.pinned=pinned -
  # A pod that names both a tag and a digest is looked up by the digest alone.
  while read -r reference; do
    named=${reference%@*}
    if [[ $reference == *@* && ${named##*/} == *:* ]]; then
      ctr --namespace k8s.io images tag --local --force "$reference" "${named%:*}@${reference#*@}"
    fi
  done < <(ctr --namespace k8s.io images list --quiet)
}

import_images() {
  local index=$IMAGE_LAYOUT/index.json
  track watched "$index"
  if [[ -f $index ]] && ! { as_recorded watched "$index" && crictl inspecti --quiet "$PAUSE_IMAGE" >/dev/null 2>&1; }; then
    import_layout
  fi
  ((${#PROOF_IMAGES[@]})) || wait_for 30 "$PAUSE_IMAGE, which $IMAGE_LAYOUT must hold" crictl inspecti --quiet "$PAUSE_IMAGE"
}

# Only a pull through the CRI proves that kubelet's pulls will reach the mirror. The style that last worked goes first.
use_mirror() {
  local style styles=("${STYLES[@]}")
  put_group mirror
  if [[ $IMAGE_LAYOUT ]]; then import_images; fi
  if [[ -f $STYLE_FILE && $(<"$STYLE_FILE") == "${STYLES[1]:-}" ]]; then styles=("${STYLES[1]:-${STYLES[0]}}" "${STYLES[0]}"); fi
  for style in "${styles[@]}"; do
    put_registries "$style"
    if pulls_work; then
      echo "$style" >"$STYLE_FILE"
      return 0
    fi
  done
  put_registries "${styles[0]}"
  fail "containerd cannot pull ${PROOF_IMAGES[*]} (URL styles tried: ${styles[*]}). gpuplane mirror check names the cause. In Nexus, check the Docker Bearer Token realm and anonymous pulls."
}
