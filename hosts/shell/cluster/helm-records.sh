# shellcheck shell=bash
# Deletes the Helm records that a killed run left, which block every later install. The objects stay, and Helm adopts them.

main() {
  local release namespace name
  [[ $REVISION == clear-* ]] || return 0
  for release in "${RELEASES[@]}"; do
    read -r namespace name <<<"$release"
    kube --namespace "$namespace" delete secrets \
      --selector "owner=helm,name=$name,status in (pending-install,pending-upgrade,pending-rollback,uninstalling)"
  done
}
