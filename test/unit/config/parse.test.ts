import { rootCertificates } from "node:tls";
import { parseSite } from "../../../config/parse";
import { SECRET_KEYS } from "../../../config/secrets";
import { HOST_KEY } from "../../support/keys";
import { labNodes, labRaw, labSite, rawWith, siteWith } from "../../support/sites";
import { controlPlane, problemsWith } from "./problems";

const withHostKey = (hostKey: string) => ({ nodes: labNodes({ "gpu-b300": { hostKey } }) });

describe("defaults", () => {
  test("four sections make a site, with nothing of the lab in it", () => {
    const site = parseSite({
      cluster: { apiAddress: "10.0.0.100" },
      network: { subnet: "10.0.0.0/24" },
      nodes: [{ name: "only", address: "10.0.0.1", role: "control-plane" }],
      mirror: { url: "https://10.0.0.50" },
    });
    expect(site).toMatchObject({
      cluster: {
        apiName: "k8s-api",
        dnsDomain: "cluster.local",
        maxUnavailable: 1,
        allowDestroy: false,
        drainGpuJobs: false,
        drainBarePods: false,
        endSessions: [],
      },
      ssh: { acceptNewHostKeys: false },
      gpu: { enabled: false, mode: "whole" },
      networkOperator: { enabled: false },
      rdma: { enabled: false, resourceName: "roce_shared" },
      l2: { enabled: false },
    });
    expect([site.loadBalancer, site.gateway]).toEqual([undefined, undefined]);
    expect(JSON.stringify(site)).not.toMatch(/192\.168|gcoreinc/);
  });

  test("crictl and the bundle's folder follow Kubernetes", () => {
    const site = siteWith({ versions: { kubernetes: "1.35.2", crictl: null } });
    expect([site.versions.crictl, site.mirror.bundlePath]).toEqual(["v1.35.0", "k8s-offline/v1.35.2"]);
  });

  test("a node's SSH settings go over the site's, whose user is also the bastion's", () => {
    const ssh = { user: "ops", port: 2222, bastion: { address: "Jump.example.com" } };
    const site = siteWith({ ssh, nodes: labNodes({ "gpu-b300": { ssh: { user: "gpu" } } }) });
    expect(site.nodes.slice(0, 2).map((node) => node.ssh)).toEqual([
      { address: "192.168.222.3", user: "gpu", port: 2222 },
      { address: "192.168.222.2", user: "ops", port: 2222 },
    ]);
    expect(site.ssh.bastion).toEqual({ address: "jump.example.com", user: "ops", port: 22 });
  });

  test("an absent node is only among those leaving, and its hardware turns no layer on", () => {
    const site = siteWith({ nodes: labNodes({ "gpu-b300": { state: "absent" } }) });
    expect(site.leavingNodes.map((node) => node.name)).toEqual(["gpu-b300"]);
    expect([site.nodes.length, site.rdma.enabled]).toEqual([4, false]);
  });
});

describe("what people write", () => {
  test.each([
    ["nodes in another order", { nodes: labNodes().reverse() }],
    ["versions with and without v", { versions: { kubernetes: "1.36.4", containerd: "v2.3.5", hami: "v2.10.0" } }],
    ["a trailing slash and the default port", { mirror: { url: "https://Mirrors.gcoreinc.com:443/" } }],
    ["slashes around the bundle's folder", { mirror: { bundlePath: "/k8s-offline/v1.36.4/" } }],
    ["a vendor id as sysfs prints it", { nodes: labNodes({ "gpu-b300": { rdma: { vendor: "0x14E4" } } }) }],
  ])("%s gives the same site", (_, change) => expect(siteWith(change)).toEqual(labSite()));

  test("an empty section or key counts as left out", () => {
    const blanks = { os: null, l2: "", checks: { waive: null }, cilium: { values: null } };
    expect(parseSite({ ...labRaw(), ...blanks })).toEqual(labSite());
  });

  test.each([HOST_KEY, `${HOST_KEY} root@host one\n`, `[10.0.0.1]:22 ${HOST_KEY}`])("a host key may be %j", (line) => {
    expect(siteWith(withHostKey(line)).nodes[0]!.ssh.hostKey).toBe(HOST_KEY);
  });

  test("whole numbers and booleans serve as labels and sysctls", () => {
    const nodes = [controlPlane(1, { labels: { rack: 12, spot: true, "node-role.kubernetes.io/edge": null } })];
    const site = parseSite({ ...rawWith({ os: { sysctls: { "vm.max_map_count": 262144 } } }), nodes });
    expect(site.nodes[0]!.labels).toEqual({ rack: "12", spot: "true", "node-role.kubernetes.io/edge": "" });
    expect(site.os.sysctls).toEqual({ "vm.max_map_count": "262144" });
  });

  test.each([
    ["/repository/hub/v2/", "/repository/hub/v2"],
    ["/repository/hub", "/repository/hub/v2"],
    ["/v2/hub/", "/v2/hub"],
    ["/nexus/repository/hub/v2/", "/nexus/repository/hub/v2"],
    [":5000/", ":5000/v2"],
  ])("a registry at %s has its API root at %s", (written, root) => {
    const { mirror } = siteWith({ mirror: { registries: { "docker.io": `https://10.1.1.1${written}` } } });
    expect(mirror.registries["docker.io"]).toBe(`https://10.1.1.1${root}`);
  });

  test("the mirror's CA is reduced to its certificates", () => {
    const caCertificate = `subject=x\r\n${rootCertificates[0]!.replaceAll("\n", "\r\n")}\r\n$(reboot)`;
    expect(siteWith({ mirror: { caCertificate } }).mirror.caCertificate).toMatch(
      /^-----BEGIN CERTIFICATE-----\n[\w+/=\n]+-----END CERTIFICATE-----\n$/,
    );
  });
});

describe("a malformed key is refused with its path, its value and the remedy", () => {
  test.each([
    [{ cluster: { apiAddress: "192.168.222.0100" } }, /^cluster.apiAddress is "192.168.222.0100": write an IPv4/],
    [{ cluster: { podCidr: "10.244.0.0" } }, /podCidr is "10.244.0.0": .*prefix length/],
    [{ cluster: { podCidr: "10.244.1.0/16" } }, /Write 10.244.0.0\/16/],
    [{ cluster: { apiAddress: null } }, /^cluster.apiAddress: missing/],
    [{ cluster: { allowDestroy: "false" } }, /true or false/],
    [{ cluster: { ignorePreflightErrors: ["NumCPU", "All"] } }, /Errors\[1\] is "All": .*Name each check/],
    [{ cluster: { ignorePreflightErrors: ["NumCPU,all"] } }, /one kubeadm check/],
    [{ cluster: { drainTimeoutSeconds: 0 } }, /is 0: write a whole number from 1/],
    [{ network: null }, /^network: missing. Add it, with subnet/],
    [{ mirror: { url: "https://m.example/repository/" } }, /only the part before/],
    [{ mirror: { url: "https://m.example:99999" } }, /write a URL/],
    [{ mirror: { registries: { "quay.io": "https://10.1.1.1/v2/quay/v2" } } }, /v2 appears twice/],
    [{ mirror: { bundlePath: "a/../b" } }, /folder's path/],
    [{ mirror: { caCertificate: "./ca.pem" } }, /the CA's certificate itself/],
    [{ versions: { kubernetes: 1.3 } }, /^versions.kubernetes is 1.3: YAML read this as a number.*full version/],
    [{ versions: { kubernetes: "1.36" } }, /three numbers/],
    [{ nodes: labNodes({ "gpu-b300": { rdma: { vendor: 8086 } } }) }, /vendor is 8086: YAML read this as a number/],
    [{ nodes: labNodes({ "gpu-b300": { name: "gpu_box1" } }) }, /nodes\[4\].name is "gpu_box1": .*underscores/],
    [{ nodes: labNodes({ "gpu-b300": { role: "master" } }) }, /one of control-plane, worker/],
    [{ nodes: { a: 1 } }, /^nodes is a mapping: write a list/],
    [{ gateway: { address: "192.168.222" } }, /write an IPv4/],
    [{ l2: { interfaces: ["^(?!lo)"] } }, /look-around/],
    [{ l2: { interfaces: ["eth["] } }, /regular expression/],
    [withHostKey("SHA256:abcd"), /fingerprint is not enough/],
    [withHostKey(HOST_KEY.slice(0, -8)), /cut short/],
  ])("%j", (change, message) => expect(problemsWith(change)).toEqual([expect.stringMatching(message)]));
});

describe("an unknown key", () => {
  test.each([
    [{ loadbalancer: {} }, "loadbalancer: unknown key. Did you mean loadBalancer?"],
    [{ cluster: { 'apiName"': "x" } }, "Did you mean apiName?"],
    [
      { nodes: labNodes({ "gpu-h200": { gpu: { splitCont: 2 } } }) },
      "nodes[3].gpu.splitCont: unknown key. Did you mean splitCount?",
    ],
    [{ cluster: { dnsServers: [] } }, "It belongs at network.dnsServers"],
    [{ "gpu.mode": "hami" }, "only with --path"],
    [{ ssh: { privateKey: "x" } }, "pulumi config set --secret sshPrivateKey"],
    [{ mirror: { registries: { "gcr.io": "gcr" } } }, "ghcr.io"],
    [{ constructor: 1 }, "constructor: unknown key"],
  ])("%j is refused with what was meant", (change, advice) => {
    expect(problemsWith(change)).toEqual([expect.stringContaining(advice)]);
  });
});

test("rules between keys are still judged while other keys are malformed", () => {
  const problems = problemsWith({
    cluster: { nmae: "x", podCidr: "192.168.0.0/16", apiName: "Bad Name" },
    nodes: labNodes({ "k8s-cp2": { address: "192.168.222.10", labels: 5 }, "k8s-cp3": { role: "worker" } }),
    versions: { hami: 2.1, kubernetes: "1.30.0" },
  });
  expect(problems.map((line) => line.split(/:| is /)[0]).sort()).toEqual([
    "cluster.apiName",
    "cluster.nmae",
    "cluster.podCidr",
    "mirror.address",
    "nodes",
    "nodes[1].address",
    "nodes[1].labels",
    "versions.hami",
    "versions.kubernetes",
  ]);
});

describe("secrets", () => {
  test("never enter the site", () => {
    expect(siteWith(Object.fromEntries(Object.keys(SECRET_KEYS).map((key) => [key, "hunter2"])))).toEqual(labSite());
  });

  test.each([
    { sudoPasword: "hunter2" },
    { ssh: { password: "hunter2" } },
    { ssh: { user: { secure: "hunter2" } } },
    { cilium: { values: { token: { secure: "hunter2" } } } },
    { mirror: { url: "https://me:hunter2@m.example" } },
    { mirror: { caCertificate: "hunter2 PRIVATE KEY" } },
    withHostKey("-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2"),
  ])("in the wrong place, as in %j, are refused unseen", (change) => {
    const problems = problemsWith(change);
    expect(problems).toHaveLength(1);
    expect(problems[0]).not.toContain("hunter2");
  });
});
