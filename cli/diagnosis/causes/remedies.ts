/** Messages of containerd, kubelet and the layers whose remedy is known. The first match counts. */
const KNOWN: readonly (readonly [RegExp, string])[] = [
  [
    /lookup \S+.*(no such host|server misbehaving|connection refused)/i,
    "The host cannot resolve the mirror's name. Set `mirror.address`, and run `pulumi up` to write /etc/hosts.",
  ],
  [
    /(pull|resolve).*(\b402 Payment|\b403 Forbidden|\b429 Too Many|quota|usage limit)/i,
    "The mirror refuses. Nexus Community Edition stops at 40,000 components or 100,000 requests a day: see its Usage Center.",
  ],
  [
    /(pull|resolve).*(\b401\b|unauthorized|authorization failed|pull access denied)/i,
    "The mirror wants a login. Check its credentials, or turn on anonymous pulls and Nexus's Docker Bearer Token Realm.",
  ],
  [
    /(pull|resolve).*x509/i,
    "The host does not trust the mirror's certificate. Check `mirror.caCertificate` and the clock, and run `pulumi up`.",
  ],
  [
    /pull.*aliyuncs\.com/i,
    "This is HAMi's default scheduler image, which is not mirrored. Remove `scheduler.kubeScheduler.image` from `gpu.hami.values`.",
  ],
  [
    /sandbox image/i,
    "containerd's pause image is not the one that kubeadm expects, or the mirror lacks it. Remove any override in `containerd.config`, and run `pulumi up`.",
  ],
  [
    /pull.*(not found|\b404\b)/i,
    "The mirror lacks the image, or `mirror.style` is wrong. `gpuplane mirror check` tells which.",
  ],
  [/pull.*image|ErrImage/i, "Run `gpuplane mirror check`, and read `journalctl -u containerd` on the node."],
  [/resolv\.conf: no such file/i, "The resolver file for pods is gone. Run `pulumi up`."],
  [
    /no nameservers found|plugin\/loop/i,
    "CoreDNS has kubeadm's Corefile, which needs an upstream server. Run `pulumi up --refresh`.",
  ],
  [
    /cgroup ?v1/i,
    "kubelet needs cgroup v2. Remove `systemd.unified_cgroup_hierarchy=0` from the kernel's command line, and reboot.",
  ],
  [/running with swap on/i, "Swap is on again. Run `pulumi up`."],
  [
    /selinux/i,
    "SELinux denies it. Run `pulumi up` so that the host matches `os.selinux`, and read `ausearch -m avc` there.",
  ],
  [/certificate has expired/i, "Check the host's clock, then run `gpuplane certs renew`."],
  [
    /(vip_interface|Link not found|is not valid interface)/i,
    "kube-vip names an interface that the host does not have. Run `pulumi up`, which finds it again.",
  ],
  [
    /multus.*Unauthorized/i,
    "The token that Multus left on the node has expired. Run `systemctl start gpuplane-multus-token` there, and check its timer.",
  ],
  [
    /admin\.conf.*no such file|Unauthorized|plndr-cp-lock.*forbidden/i,
    "Its credentials are missing or refused. Look at /etc/kubernetes/admin.conf on a control plane, and run `pulumi up`.",
  ],
  [
    /no matches for kind "Gateway"|Gateway API CRDs do not seem/i,
    "The Gateway API's CRDs are missing. Run `pulumi up`, then restart this pod.",
  ],
  [
    /driver validation|nvidia-smi.*(not found|no such file)|failed to validate the driver/i,
    "Check on the host that /usr/bin/nvidia-smi works and that nvidia-persistenced runs.",
  ],
  [
    /unable to (load|setup|configure) (config|runtime|containerd)|containerd config dump/i,
    "Check on the host that `containerd config dump` works and imports /etc/containerd/conf.d. `pulumi up` restores the file.",
  ],
  [
    /no runtime for "nvidia"|unresolvable CDI devices/i,
    "NVIDIA's toolkit has not set up containerd here. Delete the node's nvidia-container-toolkit-daemonset pod, and read the new one's log.",
  ],
  [
    /libvgpu/i,
    "Check that /usr/local/vgpu on the host holds libvgpu.so.VERSION. To test for a clash with the CUDA version, set CUDA_DISABLE_CONTROL=true in a pod that has the card to itself.",
  ],
  [/HAMi's webhook did not assign/i, "HAMi's webhook is down. Read `kubectl -n hami-system describe pods`."],
  [/no space left on device|database space exceeded/i, "Free space on the node's disk."],
];

export function knownRemedy(message: string): string | undefined {
  return KNOWN.find(([pattern]) => pattern.test(message))?.[1];
}
