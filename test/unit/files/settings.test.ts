import { controlPlaneComponents } from "../../../hosts/files/control-plane";
import { kernelModules, sysctls } from "../../../hosts/files/os";
import { labNodes, siteWith } from "../../support/sites";

test.each<["apiServer" | "controllerManager" | "scheduler", object, string[]]>([
  ["apiServer", { "oidc-ca-file": "/etc/kubernetes/ssl/ca.pem" }, ["/etc/kubernetes/ssl ro"]],
  ["apiServer", { "token-auth-file": "/etc/kubernetes/tokens.csv" }, ["/etc/kubernetes/tokens.csv ro File"]],
  ["apiServer", { "oidc-ca-file": "/opt/ca.pem" }, ["/opt/ca.pem ro File"]],
  ["apiServer", { "audit-log-path": "/var/log/api/audit.json" }, ["/var/log/api rw"]],
  ["apiServer", { "audit-policy-file": "/srv/a/policy.yaml", "audit-log-path": "/srv/a/log" }, ["/srv/a rw"]],
  ["apiServer", { "tls-sni-cert-key": "/srv/tls/a.crt,/srv/tls/a.key:*.example.com" }, ["/srv/tls ro"]],
  ["apiServer", { "oidc-ca-file": "/etc/kubernetes/pki/sso.pem", "audit-log-path": "-" }, []],
  ["apiServer", { "oidc-ca-file": "/etc/ssl/certs/sso.pem", "audit-log-path": "/var/log/kubernetes/audit/a" }, []],
  ["controllerManager", { kubeconfig: "/etc/kubernetes/controller-manager.conf" }, []],
  ["scheduler", { config: "/etc/kubernetes/scheduler.yaml" }, ["/etc/kubernetes/scheduler.yaml ro File"]],
])("the %s is given what %j names", (component, args, wanted) => {
  const { extraVolumes = [] } = controlPlaneComponents(siteWith({ cluster: { [`${component}Args`]: args } }))[
    component
  ];
  const added = extraVolumes.filter(({ name }) => name.startsWith("site-"));
  expect(
    added.map((each) => `${each.hostPath} ${each.readOnly ? "ro" : "rw"}${each.pathType === "File" ? " File" : ""}`),
  ).toEqual(wanted);
});

const nodes = labNodes({ "gpu-b300": { rdma: { vendor: "15b3" } } });

test.each([
  [{ rdma: { connectXDriver: { enabled: true } } }, []],
  [{ rdma: { connectXDriver: { enabled: false } } }, ["ib_uverbs", "ib_umad", "rdma_ucm", "mlx5_ib"]],
  [
    { rdma: { enabled: false }, os: { sysctls: { "net/netfilter/nf_conntrack_max": 1, "-sunrpc.x": 1 } } },
    ["nf_conntrack"],
  ],
])("with %j a ConnectX node also loads %j", (overrides, more) => {
  const site = siteWith({ nodes, ...overrides });
  expect(kernelModules(site.nodes[0], site)).toEqual(["overlay", "br_netfilter", ...more]);
});

test("protectKernelDefaults brings the sysctls that kubelet then insists on", () => {
  const site = siteWith({ cluster: { kubelet: { protectKernelDefaults: true } } });
  expect(sysctls(site, site.nodes[0])).toContainEqual(["kernel.panic", "10"]);
});
