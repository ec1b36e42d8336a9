import { execFileSync } from "node:child_process";
import { machineFunctions, machineScript } from "../../../hosts/survey/machine";
import { namedFiles } from "../../../hosts/survey/machine/named-files";
import { labNodes, siteWith } from "../../support/sites";
import { B300, BARE, check, checkOne, interfaces, link, modules, only, routes } from "./surveys";

const onLink = (dst: string) => ({ dst, dev: "eno1" });
const via = (dst: string, more = {}) => ({ dst, dev: "eno1", gateway: "192.168.222.1", ...more });
const host = (prefix: number, ...list: object[]) => ({
  ...interfaces(link("eno1", [`192.168.222.10/${prefix}`])),
  routes: JSON.stringify([via("default"), ...list]),
});

test.each([
  [
    host(32, via("192.168.222.0/24")),
    /192.168.222.10\/32.*cluster.apiAddress.*route to 192.168.222.0\/24, via 192.168.222.1/,
  ],
  [host(25, onLink("192.168.222.0/25")), /reaches gateway.address(,| and) the loadBalancer pool by its default route/],
  [host(24, onLink("192.168.222.0/24"), via("192.168.222.220")), /reaches the loadBalancer pool by/],
  [host(24, onLink("192.168.222.0/24"), via("192.168.222.3")), /reaches gpu-b300 by/],
  [host(16, onLink("192.168.0.0/16")), undefined],
  [host(32, onLink("192.168.222.0/24")), undefined],
  [host(24, via("192.168.222.0/24", { metric: 200 }), onLink("192.168.222.0/24")), undefined],
  [host(24, onLink("192.168.222.0/24"), via("192.168.222.50")), undefined],
])("a router between the nodes is refused: %#", (lines, message) => {
  expect(checkOne(lines)).toEqual(message ? only(new RegExp(`^refuse segment .*${message.source}`)) : []);
});

test("a subnet that is wider than the hosts' own does not hide the router", () => {
  const site = siteWith({
    network: { subnet: "192.168.222.0/23" },
    nodes: labNodes({ "gpu-b300": { address: "192.168.223.3" } }),
  });
  const changes = { "k8s-cp1": { lines: host(24, onLink("192.168.222.0/24")) }, "gpu-b300": { lines: routes() } };
  expect(check(changes, site)).toEqual(only(/segment \[k8s-cp1\].*\/24, and reaches gpu-b300/));
});

test.each([
  ["net.ipv4.tcp_tw_recycle", {}, true],
  ["net.netfilter.nf_conntrack_max", { nf_conntrack: "available" }, false],
  ["net.netfilter.nf_conntrack_max", { nf_conntrack: "missing" }, true],
  ["net.netfilter.nf_conntrack_mx", { nf_conntrack: "loaded" }, true],
])("a host that lacks %s, with the modules %j", (name, states, refused) => {
  const site = siteWith({ os: { sysctls: { [name]: 1 } } });
  expect(machineScript(site, site.nodes[0])).toContain(name);
  const found = checkOne({ "missing-sysctl": name, ...modules(states) }, BARE, site);
  expect(found).toEqual(refused ? only(new RegExp(`^refuse sysctls .*${name}`)) : []);
});

test("the survey names the sysctls and files that are missing", () => {
  const probes =
    "survey_sysctls /proc/sys kernel.ostype kernel/ostype kernel.none; survey_named_files /etc/passwd /no/such";
  const stdout = execFileSync("bash", ["-c", `${machineFunctions()}\n${probes}`], { encoding: "utf8" });
  expect(stdout).toBe("missing-sysctl\tkernel.none\nmissing-file\t/no/such\n");
});

test("a file that a setting names must be there, unless it is made later", () => {
  const apiServerArgs = {
    "oidc-ca-file": "/etc/kubernetes/pki/sso.pem",
    "client-ca-file": "/etc/kubernetes/pki/ca.crt",
    "audit-log-path": "/data/a.log",
  };
  const site = siteWith({ cluster: { apiServerArgs, kubelet: { tlsCertFile: "/srv/k.crt" } } });
  const paths = site.nodes.map((node) => namedFiles(site, node).map(({ path }) => path));
  expect([paths[0], paths.at(-1)]).toEqual([["/srv/k.crt"], ["/srv/k.crt", "/etc/kubernetes/pki/sso.pem"]]);
  expect(checkOne({ "missing-file": "/etc/kubernetes/pki/sso.pem" }, BARE, site)).toEqual(
    only(/^refuse named-files .*cluster.apiServerArgs.oidc-ca-file names/),
  );
});

test.each([
  ["h20", "NVIDIA H200", true],
  ["l4", "NVIDIA L40S", true],
  ["a10", "NVIDIA A100-SXM4-80GB", true],
  ["a100", "NVIDIA A100-SXM4-80GB", false],
  ["rtx4090", "NVIDIA GeForce RTX 4090", false],
])("the model %s on an %s", (model, name, warns) => {
  const site = siteWith({ nodes: labNodes({ "gpu-h200": { gpu: { model } } }) });
  expect(check({ "gpu-h200": { lines: { gpu: `00000000:19:00.0, ${name}` } } }, site)).toEqual(
    warns ? only(/^warn gpu-present/) : [],
  );
});

test("a failing nvidia-smi is quoted by the lines that are not GPUs", () => {
  const gpu = [...Array(8).fill("00000000:19:00.0, NVIDIA H200"), "WARNING: infoROM is corrupted at gpu 0000:19:00.0"];
  expect(check({ "gpu-h200": { lines: { gpu, "gpu-status": "14" } } })).toEqual(
    only(/05: WARNING: infoROM is corrupted/),
  );
});

test.each([
  [true, []],
  [false, only(/^refuse rdma-device .*no mlx5_ib.*rdma.connectXDriver.enabled/)],
])("a ConnectX host without a driver, where the operator brings one: %s", (enabled, wanted) => {
  const site = siteWith({
    nodes: labNodes({ "gpu-b300": { rdma: { vendor: "15b3" } } }),
    rdma: { connectXDriver: { enabled } },
  });
  const lines = {
    pci: [B300, "0000:e1:00.0\t15b3\t1021\t020000\tmlx5_core\tens1\t"],
    ...modules({ mlx5_ib: "missing" }),
  };
  expect(check({ "gpu-b300": { lines } }, site)).toEqual(wanted);
});
