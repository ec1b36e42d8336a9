import { CHART_KEYS } from "../../../config/layers";
import { definitions } from "../../../config/upstream";
import { DEFAULT_VERSIONS, minorOf, PAUSE_TAGS, SUPPORTED } from "../../../config/versions";
import { labNodes } from "../../support/sites";
import { problemsWith } from "./problems";

const kubelet = (own) => ({ cluster: { kubelet: own } });
const api = (own) => ({ cluster: { apiServerArgs: own } });
const manager = (own) => ({ cluster: { controllerManagerArgs: own } });
const containerd = (config) => ({ containerd: { config } });
const plugin = (name, table) => containerd({ plugins: { [`io.containerd.${name}`]: table } });
const cilium = (values) => ({ cilium: { values } });
const operator = (values) => ({ gpu: { operator: { values } } });
const hami = (values) => ({ gpu: { hami: { values } } });
const certManager = (values) => ({ certManager: { values } });
const addon = (values, name = "demo") => ({ addons: [{ name, version: "1.0.0", values }] });
const hamiNodes = (...nodeconfig) =>
  hami({ devicePlugin: { nodeConfiguration: { config: JSON.stringify({ nodeconfig }) } } });
const connectX = { nodes: labNodes({ "gpu-h200": { rdma: { vendor: "15b3" } } }) };
const numa = (memory) => ({ memoryManagerPolicy: "Static", reservedMemory: [{ numaNode: 0, limits: { memory } }] });
const amounts = {
  systemReserved: { memory: "1Gi" },
  kubeReserved: { memory: "1Gi" },
  evictionHard: { "memory.available": "100Mi" },
};

test.each<[object, RegExp]>([
  [kubelet({ systemReserved: { cpu: 2 } }), /systemReserved.cpu is 2.*Write "2" in quotes/],
  [kubelet({ maxPods: "200" }), /maxPods.*a whole number, without quotes/],
  [kubelet({ "max-pods": 200 }), /max-pods.*Did you mean maxPods/],
  [kubelet({ "logging.verbosity": 2 }), /Nest it: `logging: \{verbosity: …\}`/],
  [kubelet({ authentication: { webhook: { cacheTtl: "1m" } } }), /Did you mean cacheTTL/],
  [kubelet({ runtimeRequestTimeout: 120 }), /a duration/],
  [kubelet({ clusterDNS: "10.96.0.10" }), /a list/],
  [kubelet({ cpuManagerPolicy: "Static" }), /none, static/],
  [kubelet({ kubeReserved: { memory: "4GB" } }), /kubeReserved.memory.*cannot read/],
  [kubelet({ evictionHard: { "memory.availabel": "1Gi" } }), /Did you mean memory.available/],
  [kubelet({ evictionSoft: { "memory.available": "1Gi" } }), /evictionSoftGracePeriod/],
  [kubelet({ ...numa("1124Mi"), systemReserved: { memory: "1Gi" } }), /kubeReserved.*1380Mi.*3072Mi and 1%/],
  [kubelet({ maxPods: 500 }), /\/24/],
  [kubelet({ serverTLSBootstrap: true }), /approver/],
  [kubelet({ enforceNodeAllocatable: ["pods", "kube-reserved"] }), /kubeReservedCgroup/],
  [kubelet({ imageGCHighThresholdPercent: 70 }), /imageGCLowThresholdPercent \(80\)/],
  [kubelet({ shutdownGracePeriodCriticalPods: "10s" }), /shutdownGracePeriod,/],
  [kubelet({ cgroupDriver: "cgroupfs" }), /systemd/],
  [kubelet({ containerRuntimeEndpoint: "unix:///run/crio/crio.sock" }), /containerd listens/],
  [kubelet({ healthzPort: 0 }), /10248/],
  [kubelet({ rotateCertificates: false }), /renews/],
  [kubelet({ featureGates: { DynamicKubeletConfig: true } }), /no feature gate "DynamicKubeletConfig"/],
  [{ ...kubelet({ protectKernelDefaults: true }), os: { sysctls: { "kernel.panic": 0 } } }, /unless this is 10/],
  [manager({ "pod-eviction-timeout": "3m" }), /Kubernetes 1.36 this component has no such flag/],
  [manager({ "event-ttl": "2h" }), /Move it to cluster.apiServerArgs/],
  [manager({ "node-monitor-grace-period": 40 }), /a duration/],
  [manager({ controllers: "*,-ttl" }), /bootstrapsigner/],
  [manager({ "leader-elect-renew-deadline": "30s" }), /15s, 30s, 2s/],
  [api({ profiling: "off" }), /true or false/],
  [api({ "audit-log-maxsize": "100M" }), /a whole number/],
  [api({ "feature-gates": "RemoveSelfLink=false" }), /no feature gate/],
  [{ ...api({ "feature-gates": "SidecarContainers=false" }), versions: { kubernetes: "v1.34.3" } }, /locks/],
  [{ ...api({ "tls-curve-preferences": "23" }), versions: { kubernetes: "v1.34.3" } }, /no such flag/],
  [api({ "enable-admission-plugins": "NodeRestriction,PodSecurityPolicy" }), /no admission plugin "PodSecurityPolicy"/],
  [api({ "oidc-issuer-url": "https://sso.example.com" }), /oidc-client-id/],
  [api({ "bind-address": "127.0.0.1" }), /no longer reach/],
  [api({ "audit-policy-file": "policy.yaml" }), /full path/],
  [api({ "audit-log-path": "/etc/kubernetes/audit.log" }), /cannot be given \/etc\/kubernetes/],
  [{ ...api({ "audit-log-path": "/data/audit.log" }), os: { selinux: "enforcing" } }, /may not write/],
  [plugin("grpc.v1.cri", { max_concurrent_downloads: 10 }), /Move it to plugins\["io.containerd.cri.v1.images"\]/],
  [plugin("grpc.v1.cri", { registry: { mirrors: {} } }), /mirror.registries/],
  [plugin("cri.v1.images", { max_concurrent_downloads: "10" }), /a whole number/],
  [plugin("cri.v1.runtime", { containerd: { runtimes: { runc: { options: { SystemdCgroup: false } } } } }), /systemd/],
  [plugin("cri.v1.images.registry", { headers: {} }), /no such plugin/],
  [containerd({ plugins: { cri: { sandbox_image: "pause" } } }), /no such plugin/],
  [containerd({ plugins: { io: { containerd: {} } } }), /no such plugin/],
  [containerd({ metrics: { address: "127.0.0.1:1338" } }), /io.containerd.server.v1.metrics/],
  [containerd({ grpc: { address: "/run/other.sock" } }), /look for containerd/],
  [containerd({ "oom-score": -999 }), /Did you mean oom_score/],
  [cilium({ tunnel: "disabled" }), /no longer has this value in 1.15/],
  [cilium({ externalIPs: { enabled: true } }), /no longer has/],
  [cilium({ "hubble.ui.enabled": true }), /Nest it: `hubble: \{ui: \{enabled: …\}\}`/],
  [cilium({ hubble: { "ui.enabled": true } }), /Nest it/],
  [cilium({ "routing-mode": "tunnel" }), /Write routingMode/],
  [cilium({ "enable-ipv6": true }), /option of the agent.*ipv6: \{enabled/],
  [cilium({ bandwidthManager: true }), /\{enabled: true\}/],
  [cilium({ k8sServiceHost: "127.0.0.1" }), /k8sServiceHost.*does not listen/],
  [cilium({ k8sServicePort: 7445 }), /k8sServicePort.*does not listen/],
  [cilium({ routingMode: "tunnel", autoDirectNodeRoutes: true }), /beside a tunnel/],
  [cilium({ autoDirectNodeRoutes: false }), /no node would have a route/],
  [cilium({ ipv4NativeRoutingCIDR: "10.42.0.0/16" }), /cluster.podCidr/],
  [cilium({ ipv6: { enabled: true } }), /no IPv6 range/],
  [cilium({ l2announcements: { leaseRenewDeadline: "10s" } }), /5s, 10s, 500ms/],
  [cilium({ hubble: { peerService: { clusterDomain: "other" } } }), /cluster.dnsDomain/],
  [cilium({ operator: { nodeSelector: { "node-role.kubernetes.io/worker": "" } } }), /only workers/],
  [cilium({ namespaceOverride: "cilium" }), /in kube-system/],
  [operator({ "driver.enabled": true }), /Nest it: `driver: \{enabled: …\}`/],
  [operator({ toolkit: { "env[0].name": "A" } }), /Nest it: `env: \[\{name: …\}\]`/],
  [operator({ dcgmExporter: { enabled: "false" } }), /without quotes/],
  [operator({ toolkit: { env: [{ name: "CONTAINERD_SOCKET", value: "/run/k3s/c.sock" }] } }), /never get/],
  [operator({ nfd: { enabled: false } }), /no other Node Feature Discovery/],
  [
    { ...connectX, gpu: { enabled: false }, networkOperator: { values: { nfd: { deployNodeFeatureRules: false } } } },
    /its rule/,
  ],
  [hami({ devicePlugin: { deviceSplitCount: 2 } }), /nodes\[\].gpu.splitCount/],
  [hami({ devicePlugin: { nodeConfiguration: { config: "{" } } }), /cannot read it/],
  [hamiNodes({ name: "gpu-b300", devicesplitcount: 2 }), /gpu-b300 is not that node's gpu.splitCount, 4/],
  [hami({ devicePlugin: { nvidiaDriverRoot: "/run/nvidia/driver" } }), /follows gpu.operator.values/],
  [hami({ devicePlugin: { enabled: false } }), /no device plugin/],
  [hami({ scheduler: { admissionWebhook: { enabled: false } } }), /admission policy/],
  [hami({ resourceName: "nvidia.com/vgpu" }), /ask for nvidia.com\/gpu\./],
  [hami({ fullnameOverride: "vgpu" }), /usual names/],
  [certManager({ clusterResourceNamespace: "other" }), /its key in cert-manager/],
  [{ ...certManager({ config: { gatewayAPI: { enabled: true } } }), gatewayApi: { enabled: false } }, /CRDs/],
  [{ storage: { nfs: { server: "192.168.222.60", share: "/a", values: { "controller.replicas": 2 } } } }, /Nest it/],
  [addon({ "service.type": "NodePort" }), /addons\[0\].values\["service.type"\].*Nest it/],
])("%j is refused, once", (overrides, message) => {
  expect(problemsWith({ ...overrides })).toEqual([expect.stringMatching(message)]);
});

test.each<object>([
  kubelet({
    maxPods: 250,
    evictionHard: { "nodefs.available": "5%" },
    cpuManagerPolicy: "static",
    syncFrequency: "1m30s",
  }),
  kubelet({ ...numa("2148Mi"), ...amounts }),
  kubelet({ protectKernelDefaults: true, featureGates: { MemoryQoS: true }, logging: { flushFrequency: "5s" } }),
  { ...kubelet({ serverTLSBootstrap: true }), ...addon({}, "kubelet-csr-approver") },
  manager({ "bind-address": "127.0.0.1", "service-account-private-key-file": "/etc/kubernetes/pki/sa.key", v: 2 }),
  api({ "client-ca-file": "/etc/kubernetes/pki/ca.crt", "audit-log-path": "-", "goaway-chance": 0.001 }),
  api({
    "feature-gates": "kube:MemoryQoS=true, WatchListClient=false",
    "apiserver-count": 3,
    "tls-min-version": "VersionTLS13",
  }),
  { cluster: { certificateNames: ["*.k8s.example.com"] } },
  containerd({
    root: "/data/containerd",
    debug: { level: "debug" },
    timeouts: { "io.containerd.timeout.shim.load": "9s" },
  }),
  { ...containerd({ metrics: { address: "127.0.0.1:1338" } }), versions: { containerd: "2.2.1" } },
  plugin("grpc.v1.cri", { stream_idle_timeout: "1h" }),
  plugin("snapshotter.v1.overlayfs", { sync_remove: true }),
  cilium({
    afterBackup: "one",
    podAnnotations: { "a.b/c": "d" },
    nodeSelector: { "a.b": "c" },
    extraConfig: { "enable-x": "true" },
  }),
  cilium({
    k8sServiceHost: "k8s-api",
    k8sServicePort: "6443",
    kubeProxyReplacement: "true",
    ipv4NativeRoutingCIDR: "10.0.0.0/8",
  }),
  cilium({ routingMode: "tunnel", autoDirectNodeRoutes: false, l2announcements: { leaseDuration: "15s" } }),
  { ...cilium({ nodePort: { enabled: true } }), versions: { cilium: "1.18.4" }, gatewayApi: { enabled: false } },
  operator({ operator: { resources: { limits: { "example.com/x": 1 } } }, driver: { enabled: true } }),
  { ...operator({ nfd: { enabled: false } }), networkOperator: { values: { nfd: { enabled: true } } } },
  hami({ devicePlugin: { extraEnvs: [{ name: "A", value: "b" }], deviceMemoryScaling: 1.5 } }),
  addon({ "grafana.ini": { server: {} }, "nginx.conf": "a\nb", inner: { "a.b": 1 } }),
])("%j passes", (overrides) => {
  expect(problemsWith({ ...overrides })).toEqual([]);
});

test("the definitions are those of the supported versions", () => {
  const span = (minors: object) => Object.keys(minors).filter((_, index, all) => index % (all.length - 1) === 0);
  expect(Object.keys(definitions("kubernetes"))).toEqual(Object.keys(PAUSE_TAGS));
  expect(span(definitions("containerd")).join(" - ")).toBe(SUPPORTED.containerd);
  for (const key of CHART_KEYS)
    expect(minorOf(definitions("charts")[key].version)).toBe(minorOf(DEFAULT_VERSIONS[key]));
});
