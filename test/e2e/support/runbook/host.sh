#!/bin/bash
# One host of a cluster that is built by hand, with kubeadm and none of gpuplane's code.
# The caller sets NAME, ADDRESS, HOSTS, MIRROR_CA, KUBERNETES, CONTAINERD, CRICTL and CNI, and calls one function.
set -euo pipefail
NEXUS=https://mirror.test/repository
BUNDLE=$NEXUS/content/k8s-offline/$KUBERNETES
VIP=192.0.2.100

get() { curl --fail --silent --show-error "$@"; }

prepare_os() {
  echo "$NAME" >/etc/hostname
  hostname "$NAME"
  echo "$HOSTS" >>/etc/hosts
  echo "$MIRROR_CA" >/usr/local/share/ca-certificates/nexus.crt
  update-ca-certificates >/dev/null
  echo 'options timeout:1' >/etc/resolv.conf
  modprobe overlay
  modprobe br_netfilter
  echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/99-kubernetes.conf
  sysctl --quiet --load /etc/sysctl.d/99-kubernetes.conf
}

install_containerd() {
  local pair architecture=$1
  mkdir -p /opt/cni/bin /etc/containerd/conf.d
  get "$BUNDLE/bin/containerd-$CONTAINERD-linux-$architecture.tar.gz" | tar -xzC /usr/local --no-same-owner
  get "$BUNDLE/bin/cni-plugins-linux-$architecture-$CNI.tgz" | tar -xzC /opt/cni/bin --no-same-owner
  get "$BUNDLE/bin/crictl-$CRICTL-linux-$architecture.tar.gz" | tar -xzC /usr/local/bin --no-same-owner
  get "$BUNDLE/bin/runc.$architecture" | install /dev/stdin /usr/local/sbin/runc
  echo 'runtime-endpoint: unix:///run/containerd/containerd.sock' >/etc/crictl.yaml
  cat >/etc/containerd/config.toml <<END
version = 4
imports = ['/etc/containerd/conf.d/*.toml']
[plugins.'io.containerd.cri.v1.images']
  pinned_images.sandbox = '$(kubeadm config images list --kubernetes-version "$KUBERNETES" | grep /pause:)'
  registry.config_path = '/etc/containerd/certs.d'
[plugins.'io.containerd.cri.v1.runtime']
  restrict_oom_score_adj = true
  containerd.runtimes.runc.runtime_type = 'io.containerd.runc.v2'
  containerd.runtimes.runc.options.SystemdCgroup = true
END
  for pair in docker.io=docker-hub registry.k8s.io=k8s nvcr.io=nvcr quay.io=quay ghcr.io=ghcr; do
    install -D -m 0644 /dev/stdin "/etc/containerd/certs.d/${pair%=*}/hosts.toml" <<END
server = "$NEXUS/${pair#*=}/v2"

[host."$NEXUS/${pair#*=}/v2"]
  capabilities = ["pull", "resolve"]
  override_path = true
END
  done
  cat >/etc/systemd/system/containerd.service <<END
[Unit]
After=network.target dbus.service
[Service]
ExecStart=/usr/local/bin/containerd
Type=notify
Delegate=yes
KillMode=process
Restart=always
RestartSec=5
[Install]
WantedBy=multi-user.target
END
  systemctl enable --quiet --now containerd
}

install_kubernetes() {
  local program units=/etc/systemd/system
  for program in kubeadm kubelet kubectl; do
    get "$NEXUS/k8s-release/release/$KUBERNETES/bin/linux/$1/$program" | install /dev/stdin "/usr/local/bin/$program"
  done
  cat >$units/kubelet.service <<END
[Service]
ExecStart=/usr/local/bin/kubelet
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END
  install -D -m 0644 /dev/stdin $units/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart=/usr/local/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
END
  printf '[Service]\nEnvironment="KUBELET_EXTRA_ARGS=--node-ip=%s"\n' "$ADDRESS" >$units/kubelet.service.d/20-node-ip.conf
  systemctl enable --quiet kubelet
}

prepare() {
  local architecture
  architecture=$(dpkg --print-architecture)
  prepare_os
  install_kubernetes "$architecture"
  install_containerd "$architecture"
}

# put_kube_vip KUBECONFIG
put_kube_vip() {
  install -D -m 0600 /dev/stdin /etc/kubernetes/manifests/kube-vip.yaml <<END
apiVersion: v1
kind: Pod
metadata: { name: kube-vip, namespace: kube-system }
spec:
  hostNetwork: true
  hostAliases: [{ ip: 127.0.0.1, hostnames: [kubernetes] }]
  containers:
    - name: kube-vip
      image: ghcr.io/kube-vip/kube-vip:v1.2.3
      args: [manager]
      env:
        - { name: address, value: $VIP }
        - { name: port, value: "6443" }
        - { name: vip_arp, value: "true" }
        - { name: vip_interface, value: eth0 }
        - { name: vip_subnet, value: "32" }
        - { name: cp_enable, value: "true" }
        - { name: cp_namespace, value: kube-system }
        - { name: svc_enable, value: "false" }
        - { name: vip_leaderelection, value: "true" }
        - { name: vip_leasename, value: plndr-cp-lock }
        - { name: vip_leaseduration, value: "15" }
        - { name: vip_renewdeadline, value: "10" }
        - { name: vip_retryperiod, value: "2" }
        - { name: vip_nodename, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
      securityContext: { capabilities: { add: [NET_ADMIN, NET_RAW] } }
      volumeMounts: [{ name: kubeconfig, mountPath: /etc/kubernetes/admin.conf }]
  volumes: [{ name: kubeconfig, hostPath: { path: /etc/kubernetes/$1 } }]
END
}

init() {
  cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: { advertiseAddress: $ADDRESS }
nodeRegistration: { ignorePreflightErrors: [SystemVerification] }
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $KUBERNETES
controlPlaneEndpoint: $VIP:6443
networking: { podSubnet: 10.244.0.0/16, serviceSubnet: 10.96.0.0/12 }
apiServer:
  certSANs: [$VIP, k8s-api, cp1, cp2, cp3, 192.0.2.10, 192.0.2.11, 192.0.2.12]
  extraArgs: [{ name: event-ttl, value: 3h }]
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
failCgroupV1: false
maxPods: 150
resolvConf: /etc/resolv.conf
END
  put_kube_vip super-admin.conf
  kubeadm init --config /root/kubeadm.yaml --skip-phases addon/kube-proxy >&2
  put_kube_vip admin.conf
}

# join ARGUMENT...
join() {
  kubeadm join "$@" --ignore-preflight-errors SystemVerification
  if [[ $* == *--control-plane* ]]; then put_kube_vip admin.conf; fi
}
