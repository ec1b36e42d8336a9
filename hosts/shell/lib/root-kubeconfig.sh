# shellcheck shell=bash
# needs: lib/api

ROOT_KUBECONFIG=/root/.kube/config
ROOT_KUBECONFIG_MARK='# Copied from admin.conf by gpuplane, which keeps it current until this line is gone.'

root_kubeconfig_is_ours() { [[ ! -L $ROOT_KUBECONFIG && $(head -n 1 "$ROOT_KUBECONFIG" 2>/dev/null) == "$ROOT_KUBECONFIG_MARK" ]]; }

# So that root's plain kubectl works. Through a link, `kubectl config set-context` would change the stack's own kubeconfig.
copy_kubeconfig_for_root() {
  [[ ! -e $ROOT_KUBECONFIG && ! -L $ROOT_KUBECONFIG ]] || root_kubeconfig_is_ours || return 0
  (umask 077 && mkdir -p "${ROOT_KUBECONFIG%/*}" && cat - "$ADMIN_CONF" <<<"$ROOT_KUBECONFIG_MARK" >"$ROOT_KUBECONFIG.new" &&
    mv -fT "$ROOT_KUBECONFIG.new" "$ROOT_KUBECONFIG") || say "root gets no kubeconfig, since $ROOT_KUBECONFIG cannot be written"
}
