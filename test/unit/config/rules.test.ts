import { labNodes, siteWith } from "../../support/sites";
import { controlPlane, problemsWith } from "./problems";

const b300 = (change: Record<string, unknown>) => ({ nodes: labNodes({ "gpu-b300": change }) });
const planes = (...states: string[]) => ({ nodes: states.map((state, index) => controlPlane(index, { state })) });
const network = (change: object = {}) => ({ name: "roce", interface: "ens1", subnet: "10.9.0.0/24", ...change });
const networks = (...secondaryNetworks: object[]) => ({ networkOperator: { secondaryNetworks } });
const cilium = (values: object) => ({ cilium: { values } });
const operator = (values: object) => ({ gpu: { operator: { values } } });
const hami = (values: object) => ({ gpu: { hami: { values } } });
const TAINT = { key: "dedicated", effect: "NoSchedule" };
const CONNECTX = b300({ rdma: { vendor: "15b3" } });

describe("refuses, with one problem,", () => {
  test.each<[string, Record<string, unknown>, RegExp]>([
    [
      "services inside the pod range",
      { cluster: { serviceCidr: "10.244.8.0/22" } },
      /serviceCidr is "10.244.8.0\/22": it overlaps cluster.podCidr \(10.244.0.0\/16\)/,
    ],
    [
      "pods on the hosts' network",
      { cluster: { podCidr: "192.168.192.0/19" }, mirror: { address: "10.1.1.1" } },
      /overlaps network.subnet/,
    ],
    ["pods on loopback", { cluster: { podCidr: "127.1.0.0/16" } }, /loopback/],
    ["a pod range with too few node ranges", { cluster: { podCidr: "10.244.0.0/22" } }, /For 5, use a \/21/],
    ["a service range too large for kubeadm", { cluster: { serviceCidr: "10.96.0.0/11" } }, /\/12 to \/28/],
    [
      "a mirror inside the pod range",
      { mirror: { address: "10.244.3.3" } },
      /^mirror.address .*inside cluster.podCidr/,
    ],
    [
      "the API at a node's address",
      { cluster: { apiAddress: "192.168.222.10" } },
      /apiAddress .*used by nodes\[0\].address \(k8s-cp1\)/,
    ],
    ["the API at the mirror's address", { cluster: { apiAddress: "192.168.222.50" } }, /used by mirror.address/],
    ["the Gateway at the VIP", { gateway: { address: "192.168.222.100" } }, /used by cluster.apiAddress/],
    [
      "the API in the pool",
      { cluster: { apiAddress: "192.168.222.239" } },
      /apiAddress .*inside the loadBalancer pool/,
    ],
    [
      "the Gateway in the pool",
      { loadBalancer: { start: "192.168.222.200" } },
      /^gateway.address .*inside the loadBalancer pool/,
    ],
    ["a pool that runs backwards", { loadBalancer: { start: "192.168.222.240" } }, /Swap the two/],
    ["a pool with one end", { loadBalancer: { stop: null } }, /^loadBalancer.stop: missing/],
    ["the broadcast address", { loadBalancer: { stop: "192.168.222.255" } }, /first or last address/],
    ["a node outside the subnet", b300({ address: "192.168.223.3" }), /outside network.subnet/],
    ["a loopback DNS server", { network: { dnsServers: ["127.0.0.53"] } }, /would loop/],
    ["four DNS servers", { network: { dnsServers: [1, 2, 3, 4].map((n) => `10.1.1.${n}`) } }, /three at most/],

    ["no nodes", { nodes: [] }, /no control plane/],
    ["the last control plane leaving", planes("absent"), /no control plane/],
    ["two control planes", planes("present", "present"), /2 control planes is an even number \(cp0, cp1\)/],
    ["two control planes leaving together", planes("present", "absent", "absent"), /one at a time/],
    ["a taint on every control plane", { nodes: [controlPlane(1, { taints: [TAINT] })] }, /CoreDNS/],
    ["a node named twice", b300({ name: "gpu-h200" }), /nodes\[4\].name .*nodes\[3\] has the same name/],
    ["a taint given twice", b300({ taints: [TAINT, { ...TAINT, value: "x" }] }), /same key and effect/],
    ["HAMi's label", b300({ labels: { gpu: "on" } }), /two GPU device plugins/],
    ["NVIDIA's label", b300({ labels: { "nvidia.com/gpu.deploy.device-plugin": true } }), /two GPU device plugins/],
    ["a waiver for no node", { checks: { waive: ["clock:gpu-b30"] } }, /no node gpu-b30\./],

    ["a name with two addresses", { network: { extraHosts: { "k8s-api": "10.1.1.1" } } }, /k8s-api would be both/],
    ["a node named localhost", b300({ name: "localhost" }), /uses this name for itself/],
    ["the cluster's domain for the Gateway", { gateway: { domain: "cluster.local" } }, /dnsDomain/],
    ["a mirror that nothing resolves", { mirror: { address: null } }, /^mirror.address: missing/],
    ["a mirror with two addresses", { mirror: { url: "https://10.1.1.1" } }, /already names 10.1.1.1/],
    [
      "a time server that nothing resolves",
      { network: { ntpServers: ["ntp.example"] } },
      /nothing resolves ntp.example/,
    ],
    [
      "a registry that nothing resolves",
      { mirror: { registries: { "quay.io": "https://q.example" } } },
      /nothing resolves q.example/,
    ],

    ["an old Kubernetes", { versions: { kubernetes: "1.32.9" } }, /1.33 to 1.36/],
    ["a new Kubernetes", { versions: { kubernetes: "1.37.0" } }, /1.33 to 1.36/],
    ["containerd 1", { versions: { containerd: "1.7.28" } }, /2.0 to 2.3/],
    [
      "a containerd too old for Kubernetes",
      { versions: { containerd: "2.1.5" } },
      /needs containerd >=2.2.0, and versions.kubernetes is v1.36.4/,
    ],
    ["an old Gateway API", { versions: { gatewayApi: "1.5.1" } }, /from 1.6.1/],
    [
      "a Cilium whose operator exits",
      { versions: { cilium: "1.19.6" }, gateway: { listenerSets: false } },
      /exits before 1.20/,
    ],
    ["a Cilium that stops serving Gateways", { versions: { cilium: "1.20.0" } }, /1.20.0 stops/],
    [
      "a cert-manager that rejects our settings",
      { versions: { kubernetes: "1.35.4", certManager: "1.20.3" } },
      /cert-manager 1.21/,
    ],
    ["the kube-vip that never raises the address", { versions: { kubeVip: "1.2.2" } }, /yet to raise/],
    ["a HAMi without our values", { versions: { hami: "2.7.1" } }, /2.8 to 2.10/],
    [
      "an NFS driver that deletes too much",
      { storage: { nfs: { server: "10.0.0.1", share: "/a", version: "4.10.0" } } },
      /4.11 to 4.13/,
    ],
    [
      "a Gateway that no node would announce",
      cilium({ gatewayAPI: { externalTrafficPolicy: "Local" } }),
      /a Gateway has none/,
    ],
    [
      "a Gateway turned on without its CRDs",
      { gateway: { enabled: true }, gatewayApi: { enabled: false } },
      /^gateway.enabled .*gatewayApi.enabled is false/,
    ],
    ["announcements turned on without Cilium", { l2: { enabled: true }, cilium: { enabled: false } }, /^l2.enabled/],
    ["HAMi without cert-manager", { certManager: { enabled: false } }, /^gpu.mode is "hami": .*cert-manager/],
    [
      "ConnectX without its operator",
      { ...CONNECTX, rdma: { enabled: true }, networkOperator: { enabled: false } },
      /gpu-b300 has a ConnectX/,
    ],

    [
      "a secondary network on the pod range",
      networks(network({ subnet: "10.244.9.0/24" })),
      /overlaps cluster.podCidr/,
    ],
    ["a secondary network named twice", networks(network(), network({ subnet: "10.8.0.0/24" })), /this name too/],
    ["a router outside its network", networks(network({ gateway: "10.8.0.1" })), /could not reach it/],
    ["blocks that do not fit", networks(network({ perNodeBlockSize: 64 })), /5 nodes need 320 addresses/],
    ["a secondary network on no node", networks(network({ nodes: ["gpu"] })), /no node gpu\./],

    ["Cilium's own address pool", cilium({ ipam: { mode: "cluster-pool" } }), /ignore cluster.podCidr/],
    [
      "an exclusive Cilium beside Multus",
      cilium({ cni: { exclusive: true } }),
      /^cilium.values.cni.exclusive is true: .*Multus/,
    ],
    ["a scalar over a setting that must stay", cilium({ cni: false }), /^cilium.values.cni is false: .*Multus/],
    ["more Cilium operators than control planes", cilium({ operator: { replicas: 4 } }), /from 1 to 3/],
    ["NVIDIA's plugin beside HAMi's", operator({ devicePlugin: { enabled: true } }), /both offer nvidia.com\/gpu/],
    [
      "HAMi's plugin on other nodes",
      hami({ devicePlugin: { nvidiaNodeSelector: { gpu: "yes" } } }),
      /off a node where NVIDIA's/,
    ],
    [
      "a scheduler's image without a tag",
      hami({ scheduler: { kubeScheduler: { image: { tag: "" } } } }),
      /choose a tag by itself/,
    ],
    [
      "a webhook over kube-system",
      hami({ scheduler: { admissionWebhook: { whitelistNamespaces: ["a"] } } }),
      /Include .*kube-system/,
    ],
    [
      "CDI only in the GPU Operator",
      hami({ devicePlugin: { deviceListStrategy: "envvar" } }),
      /in both .* or in neither/,
    ],
    ["CDI only in HAMi", operator({ cdi: { enabled: false } }), /in both .* or in neither/],
    [
      "a second feature discovery",
      { networkOperator: { values: { nfd: { enabled: true } } } },
      /already runs Node Feature/,
    ],
    [
      "an unmirrored registry",
      hami({ global: { imageRegistry: "registry.example.cn" } }),
      /registry.example.cn is not mirrored/,
    ],
    ["an unmirrored repository", operator({ toolkit: { repository: "gcr.io/x" } }), /gcr.io is not mirrored/],
    [
      "an unmirrored image in a list",
      cilium({ extraContainers: [{ image: "reg:5000/x:1" }] }),
      /extraContainers\[0\].image .*reg:5000/,
    ],
    ["a control character in an override", cilium({ a: "b\u001b" }), /control character/],
    ["another resolv.conf", { cluster: { kubelet: { resolvConf: "/run/x" } } }, /network.dnsServers/],
    [
      "a containerd without CRI",
      { containerd: { config: { disabled_plugins: ["io.containerd.grpc.v1.cri"] } } },
      /needs the CRI/,
    ],
    ["no IP forwarding", { os: { sysctls: { "net.ipv4.ip_forward": 0 } } }, /no pod could reach/],
  ])("%s", (_, change, message) => expect(problemsWith(change)).toEqual([expect.stringMatching(message)]));

  test("names that differ only by case, on top of the capitals", () => {
    expect(problemsWith(b300({ name: "GPU-H200" }))).toEqual([
      expect.stringContaining("no capitals"),
      expect.stringContaining("nodes[3] has the same name but for letter case"),
    ]);
  });
});

describe("accepts", () => {
  test.each<[string, Record<string, unknown>]>([
    ["five control planes", planes("present", "present", "present", "present", "present")],
    ["one of three leaving", planes("present", "present", "absent")],
    ["one replacing another", planes("present", "present", "present", "absent")],
    ["a taint on some control planes", { nodes: labNodes({ "k8s-cp1": { taints: [TAINT] } }) }],
    ["a mirror on a node", { mirror: { address: "192.168.222.10" } }],
    ["a mirror that DNS resolves", { mirror: { address: null }, network: { dnsServers: ["10.1.1.1"] } }],
    ["a name for a pool address", { network: { extraHosts: { db: "192.168.222.210" } } }],
    ["a layer that is off, with no addresses", { gateway: { enabled: false, address: null } }],
    ["SELinux enforcing with whole cards", { os: { selinux: "enforcing" }, gpu: { mode: "whole" } }],
    [
      "an exclusive Cilium without Multus",
      { ...cilium({ cni: { exclusive: true } }), networkOperator: { enabled: false } },
    ],
    [
      "CDI off on both sides",
      {
        gpu: {
          ...operator({ cdi: { enabled: false } }).gpu,
          ...hami({ devicePlugin: { deviceListStrategy: "envvar" } }).gpu,
        },
      },
    ],
    [
      "mirrored images",
      operator({ toolkit: { repository: "nvcr.io/x", image: "toolkit.v2" }, a: { image: "library/busybox:1.36" } }),
    ],
    [
      "a registry on site",
      {
        ...operator({ toolkit: { repository: "harbor.lan:8443/x" } }),
        network: { extraHosts: { "harbor.lan": "10.1.1.1" } },
      },
    ],
    ["an older Kubernetes with its containerd", { versions: { kubernetes: "1.33.0", containerd: "2.0.4" } }],
  ])("%s", (_, change) => expect(problemsWith(change)).toEqual([]));
});

describe("a layer whose `enabled` is not written", () => {
  test("goes off with Cilium", () => {
    const site = siteWith({ cilium: { enabled: false } });
    expect([site.loadBalancer, site.gateway, site.l2.enabled]).toEqual([undefined, undefined, false]);
  });

  test.each(["gatewayApi", "certManager"])("is the Gateway alone when %s goes off", (layer) => {
    const site = siteWith({ [layer]: { enabled: false }, gpu: { mode: "whole" } });
    expect([site.gateway, site.loadBalancer?.start, site.l2.enabled]).toEqual([undefined, "192.168.222.201", true]);
  });

  test("is the Network Operator when the GPU layer goes off, unless something else needs it", () => {
    const on = (change: object) => siteWith({ gpu: { enabled: false }, ...change }).networkOperator.enabled;
    expect([on({}), on(CONNECTX), on(networks(network()))]).toEqual([false, true, true]);
  });

  test("is RDMA when the Network Operator goes off, but only on ConnectX", () => {
    const on = (change: object) => siteWith({ networkOperator: { enabled: false }, ...change }).rdma.enabled;
    expect([on({}), on(CONNECTX)]).toEqual([true, false]);
  });
});

test("a permission for a node that does not exist is refused", () => {
  expect(() => siteWith({ cluster: { drainGpuJobs: ["gpu-h20"] } })).toThrow(
    /cluster.drainGpuJobs\[0\].*there is no node gpu-h20/,
  );
});
