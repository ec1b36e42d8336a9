import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import type { Site } from "../../../config/site";
import { hostFiles } from "../../../hosts/files";
import { runtimeFiles } from "../../../hosts/files/containerd";
import { kubeletFiles } from "../../../hosts/files/kubelet";
import { valueAt } from "../../../lib/merge";
import { authority } from "../../support/authorities";
import { expectGolden } from "../../support/golden";
import { plainSite } from "../../support/shapes";
import { labNodes, labSite, siteWith } from "../../support/sites";

const LAB = labSite();
const GOLDEN = "test/unit/files/golden";
const CONFIG = "/etc/containerd/config.toml";
const hostsToml = (registry: string) => `/etc/containerd/certs.d/${registry}/hosts.toml`;

function filesOf(site: Site, name = "k8s-cp1") {
  const files = hostFiles(
    site,
    site.nodes.find((node) => node.name === name)!,
  );
  return Object.fromEntries(files.map(({ path, content }) => [path, content]));
}

const LAB_FILES = Object.fromEntries(LAB.nodes.map(({ name }) => [name, filesOf(LAB, name)]));

const VARIANTS: [string, Record<string, unknown>, string[]][] = [
  [
    "path-routing",
    { mirror: { style: "path-routing" } },
    ["docker.io", "registry.k8s.io", "nvcr.io", "quay.io", "ghcr.io"].map(hostsToml),
  ],
  [
    "own-registry-url",
    { mirror: { registries: { "nvcr.io": "https://mirrors.gcoreinc.com:5000/" } } },
    [hostsToml("nvcr.io")],
  ],
  ["containerd-2.2", { versions: { containerd: "2.2.1" } }, [CONFIG]],
  ["dns-servers", { network: { dnsServers: ["192.168.222.53", "192.168.222.54"] } }, ["/etc/gpuplane/resolv.conf"]],
  [
    "own-sysctls",
    { os: { sysctls: { "vm.max_map_count": 262144, "net.ipv4.tcp_rmem": "1  2 3" } } },
    ["/etc/sysctl.d/99-zz-gpuplane.conf"],
  ],
];

/** A file that is the same on every node has one golden copy. The `.txt` keeps formatters away. */
function goldenPath(node: string, path: string) {
  const shared = new Set(Object.values(LAB_FILES).map((files) => files[path])).size === 1;
  return `${shared ? "every-node" : node}${path}.txt`;
}

describe("golden files", () => {
  test.each(LAB.nodes.map(({ name }) => name))("of %s", (node) => {
    for (const [path, content] of Object.entries(LAB_FILES[node]!))
      expectGolden(`${GOLDEN}/${goldenPath(node, path)}`, content);
  });

  test.each(VARIANTS)("of the variant %s, which changes no other file", (name, overrides, paths) => {
    const [lab, files] = [LAB_FILES["k8s-cp1"]!, filesOf(siteWith(overrides))];
    expect(Object.keys(files).filter((path) => files[path] !== lab[path])).toEqual(paths);
    for (const path of paths) expectGolden(`${GOLDEN}/${name}${path}.txt`, files[path]!);
  });

  test("are all still rendered", () => {
    const folder = join(__dirname, "golden");
    const kept = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const rendered = [
      ...LAB.nodes.flatMap(({ name }) => Object.keys(LAB_FILES[name]!).map((path) => goldenPath(name, path))),
      ...VARIANTS.flatMap(([name, , paths]) => paths.map((path) => `${name}${path}.txt`)),
    ];
    expect(new Set(kept.map((entry) => relative(folder, join(entry.parentPath, entry.name))))).toEqual(
      new Set(rendered),
    );
  });
});

test("the mirror's CA is written for containerd, and every registry names it", async () => {
  const { certificate } = await authority("mirror");
  const files = filesOf(siteWith({ mirror: { caCertificate: certificate } }));
  const registries = Object.keys(files).filter((path) => path.endsWith("/hosts.toml"));
  expect(registries.map((path) => files[parseToml(files[path]!).ca as string])).toEqual(Array(5).fill(certificate));
});

test("containerd's config has the version of NVIDIA's drop-in", () => {
  const versionFor = (containerd: string) =>
    parseToml(filesOf(siteWith({ versions: { containerd } }))[CONFIG]!).version;
  expect(["2.2.1", "2.3.0"].map(versionFor)).toEqual([3, 4]);
});

test("a control plane is tainted only where there are workers", () => {
  const taintsOf = (site: Site) =>
    parseYaml(filesOf(site, "cp1")["/etc/gpuplane/kubeadm-join.yaml"]!).nodeRegistration.taints;
  expect(taintsOf(plainSite(1, 0))).toEqual([]);
  expect(taintsOf(plainSite(1, 1))).toEqual([{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }]);
});

test("a ConnectX node loads no RDMA module that the operator's driver must replace", () => {
  const site = siteWith({
    nodes: labNodes({ "gpu-b300": { rdma: { vendor: "15b3" } } }),
    rdma: { connectXDriver: { enabled: true } },
  });
  expect(filesOf(site, "gpu-b300")["/etc/modules-load.d/gpuplane.conf"]).toMatch(/\noverlay\nbr_netfilter\n$/);
});

describe("config text stays text", () => {
  const lookalikes = [
    "on",
    "No",
    "y",
    "~",
    "null",
    "0755",
    "1e3",
    "1:30",
    "2026-01-01",
    "",
    "\n---\n",
    '"""',
    "'''",
    "\n[x]\n",
  ];
  const piece = fc.oneof(
    fc.constantFrom(...lookalikes, ..."\"'\\#:=-[]{}&*!|>%@ \t\r\n"),
    fc.string({ unit: "grapheme", maxLength: 3 }),
  );
  const text = fc.string({ unit: piece, maxLength: 4 });
  const holds = (property: (key: string, value: string) => void) =>
    fc.assert(fc.property(text, text, property), { seed: 1, numRuns: 150 });

  test("in containerd's TOML", () => {
    holds((key, value) => {
      const config = { plugins: { own: { [key]: value } } };
      const file = runtimeFiles({ ...LAB, containerd: { config } }).find(({ path }) => path === CONFIG)!;
      const parsed = parseToml(file.content);
      expect({ ...(valueAt(parsed, ["plugins", "own"]) as object) }).toEqual({ [key]: value });
    });
  });

  test("in kubelet's YAML, as Kubernetes reads it", () => {
    holds((key, value) => {
      const site = { ...LAB, cluster: { ...LAB.cluster, kubelet: { own: { [key]: value } } } };
      const file = kubeletFiles(site, LAB.nodes[0]!).find(({ path }) => path.endsWith(".conf"))!;
      expect(parseYaml(file.content, { version: "1.1" }).own).toEqual({ [key]: value });
    });
  });
});
