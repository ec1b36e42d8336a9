# shellcheck shell=bash
# Deletes the Helm records that a killed run left, which block every later install. The objects stay, and Helm adopts them.
# needs: lib/api lib/grant

main() {
  local release namespace name
  claim_grant clear || return 0
  for release in "${RELEASES[@]}"; do
    read -r namespace name <<<"$release"
    kube --namespace "$namespace" delete secrets \
      --selector "owner=helm,name=$name,status in (pending-install,pending-upgrade,pending-rollback,uninstalling)"
    # The revision names the first installs. A provider can outlive Pulumi, and finish one after the survey.
    if [[ $REVISION == *"_${name}_"* ]]; then
      kube --namespace "$namespace" delete secrets --selector "owner=helm,name=$name,version=1"
    fi
  done
}
