# shellcheck shell=bash
# Applies what a chart has in its crds/ folders, which Helm installs once and never upgrades.
# needs: lib/api

# Prints who else of ours has applied this file's CRD: the Gateway API's step, another chart's, or Helm from a template.
other_owner() {
  local owners owner
  owners=$(kube get --filename "$1" --ignore-not-found --show-managed-fields \
    --output 'jsonpath={.metadata.managedFields[*].manager} helm:{.metadata.annotations.meta\.helm\.sh/release-name}') || return 1
  for owner in $owners; do
    case $owner in
      "gpuplane-$STEP" | "helm:$RELEASE") ;;
      gpuplane | gpuplane-*-crds | helm:?*) echo "$owner" && return 0 ;;
    esac
  done
}

main() {
  local crd owner count=0
  ((${#CRDS[@]})) || return 0
  wait_for 120 "the API to be ready" api_ready
  mkdir "$WORK/crds"
  for crd in "${CRDS[@]}"; do
    base64 -d <<<"${crd##* }" | gzip -d >"$WORK/crd.yaml"
    owner=$(other_owner "$WORK/crd.yaml")
    if [[ -n $owner ]]; then
      say "leaving a CRD of ${crd% *} as it is: it belongs to $owner"
    else
      mv "$WORK/crd.yaml" "$WORK/crds/$((++count)).yaml"
    fi
  done
  ((count)) || return 0
  local apply=(kube apply --server-side --force-conflicts --field-manager "gpuplane-$STEP" --filename "$WORK/crds")
  # All or none: the API refuses a CRD that drops a version in which objects are stored.
  wait_for 60 "the API to accept the chart's CRDs" "${apply[@]}" --dry-run=server
  wait_for 60 "the chart's CRDs to be applied" "${apply[@]}"
  wait_for 90 "the chart's CRDs to be established" crds_established --filename "$WORK/crds"
}
