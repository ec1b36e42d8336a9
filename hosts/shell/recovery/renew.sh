# shellcheck shell=bash
# The parts of `gpuplane certs renew` that `pulumi up` has no use for.
# needs: lib/services lib/static-pods recovery/certificates

renew_valid() {
  explain_with explain_static_pods etcd kube-apiserver
  renew_certificates
}

renew_await() {
  explain_with explain_static_pods etcd kube-apiserver
  await_renewed_certificates
}

renew_request() { kubelet_signing_request "$NODE_NAME" | result; }

renew_sign() { sign_kubelet_request "$WORKER" "$REQUEST" | result; }

kubelet_is_let_in() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --cache-dir "$WORK" --request-timeout 5s auth whoami; }

renew_kubelet() {
  install_kubelet_certificate "$CERTIFICATE"
  explain_with journal_of kubelet
  restart_unit kubelet
  wait_for 120 "kubelet to be healthy" kubelet_healthy
  wait_for 60 "the API to accept kubelet's new certificate" kubelet_is_let_in
}
