import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Overrides } from "../../../config/site";
import { inventory, parseReference, publishedDigest, readCharts } from "../../../mirror/inventory";
import type { Knowledge } from "../../../mirror/inventory/images";
import { labNodes, labSite, siteWith } from "../../support/sites";
import { archive, chartMembers, writeFiles } from "./nexus";

const DIGEST = "ab".repeat(32);
const folder = mkdtempSync(join(tmpdir(), "inventory-"));
afterAll(() => rmSync(folder, { recursive: true }));

function references(overrides: Overrides, matching: RegExp, known?: Knowledge) {
  const { images } = inventory(siteWith(overrides), ["amd64"], known);
  return images.map(({ reference }) => reference).filter((reference) => matching.test(reference));
}

test("each program has its publisher's URL and checksum, and a path that holds its version", () => {
  const files = inventory(labSite(), ["arm64"]).files.filter(({ architecture }) => architecture);
  const short = (url = "") => url.replace("https://github.com/", "").replace("releases/download/", "");
  expect(
    files
      .slice(0, 5)
      .map(({ path, url, checksum }) => [path, short(url), checksum?.format, checksum?.url.split("/").at(-1)]),
  ).toEqual([
    [
      "bin/containerd-2.3.5-linux-arm64.tar.gz",
      "containerd/containerd/v2.3.5/containerd-2.3.5-linux-arm64.tar.gz",
      "sha256sum",
      "containerd-2.3.5-linux-arm64.tar.gz.sha256sum",
    ],
    ["bin/runc-v1.5.1.arm64", "opencontainers/runc/v1.5.1/runc.arm64", "sha256sum", "runc.sha256sum"],
    [
      "bin/cni-plugins-linux-arm64-v1.9.1.tgz",
      "containernetworking/plugins/v1.9.1/cni-plugins-linux-arm64-v1.9.1.tgz",
      "sha256sum",
      "cni-plugins-linux-arm64-v1.9.1.tgz.sha256",
    ],
    [
      "bin/crictl-v1.36.0-linux-arm64.tar.gz",
      "kubernetes-sigs/cri-tools/v1.36.0/crictl-v1.36.0-linux-arm64.tar.gz",
      "digest",
      "crictl-v1.36.0-linux-arm64.tar.gz.sha256",
    ],
    [
      "bin/kubernetes-v1.36.4-linux-arm64/kubeadm",
      "https://dl.k8s.io/release/v1.36.4/bin/linux/arm64/kubeadm",
      "digest",
      "kubeadm.sha256",
    ],
  ]);
});

test.each([
  [{ format: "digest", url: "" }, `${DIGEST.toUpperCase()}\n`],
  [{ format: "sha256sum", url: "", name: "a" }, `Hash: SHA256\n\n${"0".repeat(64)}  a.asc\n${DIGEST}  a\n`],
  [
    { format: "helm-index", url: "", name: "a", version: "v1.10.0" },
    `entries:\n  a:\n  - {version: 1.1.0, digest: x}\n  - {version: 1.10.0, digest: ${DIGEST}}`,
  ],
] as const)("the checksum in %j is read, and a web page gives none", (checksum, text) => {
  expect([publishedDigest(checksum, text), publishedDigest(checksum, "<html>")]).toEqual([DIGEST, undefined]);
});

test.each([
  ["busybox", "docker.io/library/busybox:latest"],
  ["team/app:1", "docker.io/team/app:1"],
  ["registry.test:5000/app", "registry.test:5000/app:latest"],
  [`quay.io/a/b@sha256:${DIGEST}`, `quay.io/a/b@sha256:${DIGEST}`],
])("%s is %s", (text, reference) => expect(parseReference(text).reference).toBe(reference));

test.each([
  ["v1.33.5", "3.5.21-0", false],
  ["v1.33.6", "3.5.24-0", false],
  ["v1.34.1", "3.6.4-0", false],
  ["v1.34.2", "3.6.5-0", false],
  ["v1.35.99", "3.6.6-0", true],
])("Kubernetes %s has etcd %s; assumed: %s", (kubernetes, tag, assumed) => {
  const etcd = inventory(siteWith({ versions: { kubernetes } }), ["amd64"]).images.find(({ name }) => name === "etcd");
  expect([etcd?.tag, etcd?.assumed !== undefined]).toEqual([tag, assumed]);
});

test("what operators start is listed with its nodes, and goes with its layer", () => {
  const nodesOf = (name: string) =>
    inventory(labSite(), ["amd64"]).images.find((image) => image.name.endsWith(name))?.nodes;
  expect(["container-toolkit", "rdma-shared-dev-plugin"].map(nodesOf)).toEqual([
    ["gpu-b300", "gpu-h200"],
    ["gpu-b300"],
  ]);
  expect(references({}, /multus|ipam|dcgm|acmesolver|mig-manager|kube-proxy|doca/)).toHaveLength(4);
  expect(references({ gpu: { enabled: false, mode: "whole" } }, /hami|nvidia\/k8s|gpu-operator/)).toEqual([]);
});

test("a site's values and extra images are followed", () => {
  const site = {
    gpu: { operator: { values: { toolkit: { repository: "ghcr.io/site", version: "v9" } } } },
    certManager: { values: { webhook: { image: { tag: "patched" } } } },
    mirror: { extraImages: ["docker.io/nginx:1.29"] },
  };
  expect(references(site, /toolkit|webhook|nginx/)).toEqual([
    "ghcr.io/site/container-toolkit:v9",
    "quay.io/jetstack/cert-manager-webhook:patched",
    "docker.io/library/nginx:1.29",
  ]);
});

test("the DOCA driver is named for each system and architecture, or said to be unknown", () => {
  const nodes = labNodes({ "gpu-b300": { rdma: { vendor: "15b3" } } });
  const [driver, rdma] = ["nvcr.io/nvidia/mellanox/doca-driver", { connectXDriver: { enabled: true } }];
  expect(inventory(siteWith({ nodes, rdma }), ["amd64"]).unresolved).toContainEqual({
    name: driver,
    reason: expect.stringContaining("mirror.hostSystems"),
  });
  const site = { nodes, rdma, mirror: { hostSystems: ["ubuntu24.04"] } };
  expect(references(site, /doca/)).toEqual([`${driver}:doca3.5.0-26.07-0.7.7.0-0-ubuntu24.04-amd64`]);
  expect(references(site, /doca/, { systems: { "gpu-b300": "rhel9.6" } })).toEqual([
    expect.stringMatching(/-rhel9.6-amd64$/),
  ]);
});

describe("a chart's archive", () => {
  test("gives the tags and digests that are not guessed without it", async () => {
    const versions = { gpuOperator: "v26.7.9" };
    const unknown = inventory(siteWith({ versions }), ["amd64"]).unresolved.map(({ name }) => name.split("/").at(-1));
    expect(unknown).toEqual(
      expect.arrayContaining(["cilium-envoy", "certgen", "container-toolkit", "node-feature-discovery"]),
    );

    const image = { repository: "quay.io/cilium/cilium-envoy", tag: "e1", digest: `sha256:${DIGEST}`, useDigest: true };
    const discovery = chartMembers("node-feature-discovery", "v0.99.0", {
      image: { repository: "registry.k8s.io/nfd/nfd" },
    });
    writeFiles(folder, {
      "charts/cilium-1.20.1.tgz": archive(folder, chartMembers("cilium", "1.20.1", { envoy: { image } })),
      "charts/gpu-operator-v26.7.9.tgz": archive(folder, {
        ...chartMembers("gpu-operator", "v26.7.9", {}),
        "gpu-operator/charts/nfd-0.99.0.tgz": archive(folder, discovery),
      }),
    });
    const charts = await readCharts(siteWith({ versions }), folder);
    expect(references({ versions }, /envoy|nfd/, { charts })).toEqual([
      `quay.io/cilium/cilium-envoy:e1@sha256:${DIGEST}`,
      "registry.k8s.io/nfd/nfd:v0.99.0",
    ]);
  });

  test("that is something else is named", async () => {
    writeFiles(folder, { "bad/charts/hami-2.10.0.tgz": "<html>" });
    await expect(readCharts(labSite(), join(folder, "bad"))).rejects.toThrow(/hami-2.10.0.tgz is not a Helm chart/);
  });
});
