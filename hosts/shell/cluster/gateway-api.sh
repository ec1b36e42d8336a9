# shellcheck shell=bash
# Applies the Gateway API's CRDs from the mirror. They are too large to keep in Pulumi's state.
# needs: lib/api lib/download

main() {
  local path listed crds=()
  mkdir "$WORK/crds"
  for path in "${OPTIONAL_PATHS[@]}"; do
    listed=$(listed_digest "$path")
    if [[ $listed ]]; then PATHS+=("$path"); fi
  done
  for path in "${PATHS[@]}"; do
    download_from_bundle "$path" "$WORK/crds/${path##*/}"
    crds+=("crd/$(basename "${path##*_}" .yaml).gateway.networking.k8s.io")
  done
  wait_for 90 "the CRDs to be accepted" kube apply --server-side --force-conflicts --field-manager gpuplane --filename "$WORK/crds"
  wait_for 90 "the CRDs to be established" crds_established "${crds[@]}"
}
