import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { parse } from "yaml";
import { renderedFiles } from "../../../cli/render";
import { stackFileJsonSchema } from "../../../config/schema/json-schema";
import type { Site } from "../../../config/site";
import { parseStackFile } from "../../../config/stack-file";
import { checkHosts } from "../../../hosts/checks";
import { gpu, type Lines, modules } from "../checks/surveys";
import { declare } from "../program/declare";
import { fleet } from "./fleet";

function example(name: string) {
  const bytes = readFileSync(join(__dirname, `../../../examples/Pulumi.${name}.yaml`));
  return { site: parseStackFile(bytes, name), written: parse(bytes.toString()) };
}

const [single, arm64] = [example("single"), example("arm64")];
const CONNECT_X = "0000:81:00.0\t15b3\t101d\t020000\tmlx5_core\tens1f0np0\tmlx5_0";
const PCI_IDS: Record<string, string> = { l40s: "26b9", a100: "20f1", a30: "20b7" };

function hardware({ gpu: card, rdma }: Site["nodes"][number]): Lines {
  if (!card) return {};
  return { pci: [gpu("0000:19:00.0", PCI_IDS[card.model]!), ...(rdma ? [CONNECT_X] : [])], fabric: [], unit: [] };
}

const OPEN_EULER: Lines = {
  uname: "aarch64\t6.6.0-72.0.0.76.oe2403sp1.aarch64",
  os: ['PRETTY_NAME="openEuler 24.03 (LTS-SP1)"', 'ID="openEuler"', 'VERSION_ID="24.03"'],
  ...modules({ mlx5_ib: "loaded" }),
};

test.each([single, arm64, example("monitoring")])("the editors' schema accepts it", ({ written }) => {
  expect(new Ajv({ strict: false }).compile(stackFileJsonSchema())(written)).toBe(true);
});

describe("one machine", () => {
  const { site } = single;

  test("passes the checks", () => {
    expect(checkHosts(site, fleet(site, hardware))).toEqual([]);
  });

  test("asks the site's DNS, and runs one of what a cluster has two of", () => {
    const files = renderedFiles(site);
    expect(files.get("hosts/workstation/etc/gpuplane/resolv.conf")).toContain("nameserver 192.0.2.53");
    expect(parse(files.get("values/cilium.yaml")!).operator.replicas).toBe(1);
    expect(files.get("hosts/workstation/etc/gpuplane/kubeadm-init.yaml")).toContain("taints: []");
  });

  test("is declared with HAMi and a Gateway, and without the Network Operator", async () => {
    const { custom } = await declare(site);
    const releases = custom.filter(({ id }) => id.startsWith("Release/")).map(({ name }) => name);
    expect(releases.sort()).toEqual(["cert-manager", "cilium", "gpu-operator", "hami"]);
    expect(custom.filter(({ type }) => type.endsWith(":Gateway"))).toHaveLength(1);
  });
});

describe("64 arm64 machines", () => {
  const { site } = arm64;

  test("are those that the groups describe", () => {
    expect(site.nodes).toHaveLength(64);
    expect(site.cluster.maxUnavailable).toBe(6);
    expect(site.nodes.at(-1)).toMatchObject({
      name: "gpu-48",
      address: "10.20.2.48",
      gpu: { model: "a30" },
      labels: { pool: "inference" },
      rdma: { vendor: "15b3" },
    });
  });

  test("pass the checks as openEuler on aarch64", () => {
    const hosts = fleet(site, (node) => ({ ...OPEN_EULER, ...hardware(node) }));
    expect(new Set(hosts.map(({ machine }) => machine.arch))).toEqual(new Set(["arm64"]));
    expect(checkHosts(site, hosts)).toEqual([]);
  });

  test("get no file for amd64, and no driver image, which openEuler would lack", () => {
    const files = [...renderedFiles(site)];
    expect(files.filter(([path]) => path.endsWith("/etc/hostname"))).toHaveLength(64);
    expect(files.filter(([, text]) => /amd64|x86_64|doca-driver/.test(text)).map(([path]) => path)).toEqual([]);
    expect(parse(new Map(files).get("values/gpu-operator.yaml")!).driver.enabled).toBe(false);
  });

  test("all join, and every step goes through the bastion", async () => {
    const { steps } = await declare(site);
    expect(steps.filter(({ name }) => name.endsWith("-membership"))).toHaveLength(64);
    expect(new Set(steps.map((step) => step.input("connection", "proxy", "host")))).toEqual(new Set(["198.51.100.7"]));
  }, 120_000);
});
