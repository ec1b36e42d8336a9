// A team's own program: layers and apps on a cluster that it already has.
import * as k8s from "@pulumi/kubernetes";
import {
  CaIssuer,
  CertManager,
  ExistingCluster,
  GpuCluster,
  LbPools,
  lbPoolsSettings,
  parseSite,
  RootCa,
  Route,
  type Site,
  type StackConfig,
  Workspace,
} from "gpuplane";

export async function team(hostKey: string | undefined, publicKey: string): Promise<string> {
  const config: StackConfig = {
    cluster: { apiAddress: "10.0.0.100" },
    network: { subnet: "10.0.0.0/24", dnsServers: ["10.0.0.2"] },
    ssh: { knownHostsFile: "/dev/null" },
    nodes: [{ name: "cp1", address: "10.0.0.11", role: "control-plane", hostKey }],
    loadBalancer: { start: "10.0.0.201", stop: "10.0.0.210" },
  };
  const site: Site = parseSite(config);
  const cluster = new ExistingCluster({ site });
  const { shell } = cluster;
  const provider = new k8s.Provider("theirs", { kubeconfig: "theirs" });

  const chart = await cluster.chart("certManager");
  const certManager = new CertManager("cert-manager", { shell, chart }, { provider });
  const root = new RootCa("root-ca", { clusterName: "theirs", supplied: {} }, {});
  const authority = { shell, rootCertificate: root.certificate, signer: root.signer };
  new CaIssuer("ca-issuer", authority, { provider, after: [certManager] });
  new LbPools("lb-pools", { shell, settings: lbPoolsSettings(site)! }, { provider });
  cluster.markNodes();

  const ssh = { authorizedKeys: [publicKey], service: "LoadBalancer" as const };
  new Workspace("dev", { image: "docker.io/library/ubuntu:24.04", ssh }, { provider });
  return new Route("app", { namespace: "team", service: "app", port: 80, hostname: "app.team.test" }, { provider }).url;
}

/** Never called. Were the package's types `any`, these would not be errors. */
export function misuse(provider: k8s.Provider): void {
  // @ts-expect-error A route has no such key.
  new Route("app", { namespace: "team", service: "app", port: 80, hostnam: "a.test" }, { provider });
  // @ts-expect-error It needs what `prepare` gives.
  new GpuCluster("cluster", {});
}
