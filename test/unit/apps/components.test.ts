import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { declareApps } from "../../../components/apps";
import { Route } from "../../../components/apps/route";
import { Workspace } from "../../../components/apps/workspace";
import { ClusterShell } from "../../../components/layers/base/shell";
import { packProfile } from "../../../config/apps/profile";
import { canonical } from "../../../lib/quantity";
import { bare, planOf } from "../../support/facts";
import { runProgram } from "../../support/pulumi";
import { siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";
import { ADDON, alice, KEY, MLFLOW, STORAGE, withAlice } from "./sites";

jest.mock("../../../components/layers/base/chart-crds", () => ({ chartCrds: () => [] }));
// The mocks give no resource the values that its provider would make.
jest.mock("@pulumi/random", () => {
  const { RandomPassword } = jest.requireActual("@pulumi/random");
  const { output } = jest.requireActual("@pulumi/pulumi");
  return { RandomPassword: class extends RandomPassword { result = output("made-up-password"); } }; // prettier-ignore
});

const cluster = siteWith({ storage: STORAGE }).apps.cluster;
const options = () => ({ provider: new k8s.Provider("team"), quiet: true });

async function declared(more = {}, runningPod?: object) {
  const program = () => new Workspace("alice", { ...alice(more), cluster }, { ...options(), runningPod });
  // The account's uid comes from the API.
  const { graph, result } = await runProgram(program, { preview: true });
  const pod = graph
    .get("StatefulSet/workspace-alice")
    .input("spec", "template", "spec") as k8s.types.output.core.v1.PodSpec;
  return { graph, result, pod, container: pod.containers[0]! };
}

describe("a workspace", () => {
  test("never lets Pulumi delete its namespace or its claim", async () => {
    for (const deleteOnRemoval of [false, true]) {
      const { graph } = await declared({ volume: { deleteOnRemoval } });
      const claim = graph.get("PersistentVolumeClaimPatch/workspace-alice");
      expect([claim.retainOnDelete, graph.get("NamespacePatch/workspace-alice").retainOnDelete]).toEqual([true, true]);
      expect(claim.input("metadata", "ownerReferences", "0", "kind")).toBe(
        deleteOnRemoval ? "ServiceAccount" : undefined,
      );
    }
  });

  test("keeps its StatefulSet's immutable fields whatever is edited", async () => {
    const fixed = async (more: object) => {
      const spec = (await declared(more)).graph.get("StatefulSet/workspace-alice").input("spec") as object;
      return { ...spec, replicas: undefined, template: undefined };
    };
    const edits = { replicas: 3, gpu: {}, image: "quay.io/a/b:2", volume: { size: "1Ti", mountPath: "/data" } };
    expect(await fixed(edits)).toEqual(await fixed({}));
  });

  test("labels only a namespace of its own", async () => {
    const level = async (more: object) =>
      (await declared(more)).graph
        .get("NamespacePatch/workspace-alice")
        .input("metadata", "labels", "pod-security.kubernetes.io/enforce");
    expect([await level({}), await level({ rdma: true }), await level({ namespace: "lab" })]).toEqual([
      "baseline",
      "baseline",
      undefined,
    ]);
  });

  test("with RDMA has no capability, unless it runs with one and nothing else would restart it", async () => {
    const { pod, container } = await declared({ rdma: true });
    expect(container.securityContext).toEqual({ runAsUser: 0, runAsGroup: 0 });
    const securityContext = { ...container.securityContext, capabilities: { add: ["IPC_LOCK"] } };
    const running = { ...pod, containers: [{ ...container, securityContext }] };
    const after = async (edit: object) => {
      const { graph, container } = await declared({ rdma: true, ...edit }, running);
      const labels = graph.get("NamespacePatch/workspace-alice").input("metadata", "labels");
      return [container.securityContext.capabilities?.add, labels["pod-security.kubernetes.io/enforce"]];
    };
    expect(await after({})).toEqual([["IPC_LOCK"], "privileged"]);
    for (const edit of [{ cpu: 3 }, { replicas: 0 }]) expect(await after(edit)).toEqual([undefined, "baseline"]);
  });

  test.each([false, true])("joins its networks; with a password: %s", async (password) => {
    const { graph } = await declared({ networks: ["default/roce"], ssh: { password } });
    expect(graph.get("StatefulSet/workspace-alice").input("spec", "template", "metadata", "annotations")).toMatchObject(
      {
        "k8s.v1.cni.cncf.io/networks": "default/roce",
      },
    );
  });

  test("asks for its slice, its limits and its nodes", async () => {
    const gpu = { memoryMiB: 24000, coresPercent: 50, model: "b300" };
    const { container, pod } = await declared({ gpu, rdma: true, cpu: 1.5, memory: "2048Mi" });
    expect(container.resources.limits).toEqual({
      cpu: "1500m",
      memory: "2Gi",
      "ephemeral-storage": "20Gi",
      "nvidia.com/gpu": "1",
      "nvidia.com/gpumem": "24k",
      "nvidia.com/gpucores": "50",
      "rdma/roce_shared": "1",
    });
    expect(pod.nodeSelector).toEqual({ "gpuplane.io/gpu-model": "b300" });
  });

  test("keeps a variable's text from Kubernetes' expansion", async () => {
    const { container } = await declared({ env: { A: "$(HOME) $$" } });
    expect(container.env[0]).toEqual({ name: "A", value: "$$(HOME) $$$$" });
  });

  test("restarts nothing for a new key", async () => {
    const [before, after] = [await declared(), await declared({ ssh: { authorizedKeys: [KEY, `${KEY}2`] } })];
    const id = "StatefulSet/workspace-alice";
    expect(after.graph.get(id).inputs).toEqual(before.graph.get(id).inputs);
    expect(after.graph.get("ConfigMap/workspace-alice").input("data", "authorized_keys")).toContain(`${KEY}2\n`);
  });

  test("has its password only in a Secret and a secret output", async () => {
    const { graph, result } = await declared({ ssh: { password: true } });
    const encoded = Buffer.from("made-up-password").toString("base64");
    expect(graph.get("Secret/workspace-alice").input("data", "password")).toBe(encoded);
    expect(JSON.stringify(graph.all.map(({ shown }) => shown))).not.toMatch(new RegExp(`made-up-password|${encoded}`));
    expect(await pulumi.isSecret(result.password!)).toBe(true);
  });

  test("gives each replica the next address, and keeps one when stopped", async () => {
    const addresses = async (replicas: number) =>
      (await declared({ replicas, ssh: { address: "192.168.222.210" } })).graph.custom
        .filter(({ name }) => name.startsWith("ssh-"))
        .map((service) => service.input("metadata", "annotations", "lbipam.cilium.io/ips"))
        .sort();
    expect(await addresses(2)).toEqual(["192.168.222.210", "192.168.222.211"]);
    expect(await addresses(0)).toEqual(["192.168.222.210"]);
  });
});

test.each([
  ["1000", "1k"],
  ["1024", "1024"],
  ["1048576Mi", "1Ti"],
  ["1000Gi", "1000Gi"],
])("the quantity %s is written %s", (quantity, written) => {
  expect(canonical(quantity)).toBe(written);
});

describe("in a team's stack", () => {
  const provider = {} as k8s.Provider;

  test.each([{ gpu: { memoryMiB: 300000 } }, { imgae: "x" }, { memory: "lots" }, { ssh: { authorizedKeys: [] } }])(
    "%j is refused as in the stack file",
    (more) => {
      const fromFile = problemsWith(withAlice(more)).map((text) => text.replace("workspaces[0].", ""));
      expect(fromFile).toHaveLength(1);
      const make = () => new Workspace("alice", { ...alice(more), cluster }, { provider });
      expect(make).toThrow(`The workspace alice has 1 problem:\n  - ${fromFile[0]}`);
      expect(make).toThrow(pulumi.RunError);
    },
  );

  test("a slice in whole mode is refused", () => {
    const args = { ...alice({ gpu: { memoryPercent: 50 } }), cluster: { ...cluster, gpuMode: "whole" as const } };
    expect(() => new Workspace("alice", args, { provider })).toThrow(/The workspace alice has 1 problem:\n.*slice/);
  });

  test("the stack's output is one line, and is read like the mapping that 0.1.0 stored", () => {
    const output = packProfile({ ...cluster, gpuMode: "whole" });
    expect(output).toMatch(/^data:\S+$/);
    const make = (given) => () =>
      new Workspace("alice", { ...alice({ gpu: { memoryPercent: 50 } }), cluster: given }, options());
    expect(make(output)).toThrow(/slice.*whole/);
    expect(make(output.slice(0, 60))).toThrow(/Pass the plain value of clusterProfile/);
  });

  test("a route needs a host name or the cluster, and a provider", () => {
    expect(() => new Route("mlflow", MLFLOW, { provider })).toThrow(/hostname: missing/);
    expect(() => new Route("mlflow", { ...MLFLOW, cluster }, {} as never)).toThrow(/needs the option `provider`/);
  });

  test("the provider waits for a workspace's pods", async () => {
    const { graph } = await declared();
    const annotations = graph.get("StatefulSet/workspace-alice").input("metadata", "annotations");
    expect([annotations["pulumi.com/timeoutSeconds"], graph.has("workspace-alice-ready")]).toEqual(["900", false]);
  });

  test("a gRPC route is on the HTTPS listener", async () => {
    const { graph, result } = await runProgram(
      () => new Route("r", { ...MLFLOW, protocol: "grpc", cluster }, options()),
    );
    expect(graph.get("GRPCRoute/r").input("spec", "parentRefs")).toEqual([
      { name: "shared-gateway", namespace: "gateway-system", sectionName: "https" },
    ]);
    expect(result.url).toBe("https://mlflow.k8s.internal");
  });
});

test("in the cluster's stack, each waits for what it names or needs, and no more", async () => {
  const site = siteWith({
    storage: STORAGE,
    workspaces: [alice({ gpu: {} }), alice({ name: "bob", volume: { enabled: false } })],
    routes: [MLFLOW],
    addons: [
      { ...ADDON, name: "a", after: ["z"] },
      { ...ADDON, name: "z", after: ["certManager", "storage"] },
    ],
  });
  const { graph } = await runProgram(
    () => {
      const provider = new k8s.Provider("cluster");
      const stub = (name: string) => new k8s.core.v1.ConfigMap(name, {}, { provider });
      const layers = Object.fromEntries(["cilium", "hami", "caIssuer", "gateway"].map((name) => [name, stub(name)]));
      const target = { name: "cp", access: { target: site.nodes[0]!.ssh }, secrets: {} };
      const foundation = {
        shell: new ClusterShell(target, { readySeconds: 1 }),
        helm: stub("helm"),
        nodes: [],
        layers,
      };
      return declareApps(site, planOf(site, bare(site)), foundation, { provider });
    },
    { preview: true },
  );
  const awaited = (id: string) =>
    graph
      .before(id)
      .filter((each) => /^ConfigMap\/(?!workspace)|-ready$/.test(each))
      .map((each) => each.replace("ConfigMap/", ""))
      .sort();
  expect(awaited("Release/a")).toEqual(["addon-z-ready", "caIssuer", "cilium", "helm", "storage-ready"]);
  expect(awaited("StatefulSet/workspace-alice")).toEqual(["cilium", "hami", "helm", "storage-ready"]);
  expect(awaited("StatefulSet/workspace-bob")).toEqual(["cilium"]);
  expect(awaited("HTTPRoute/mlflow")).toEqual(["cilium", "gateway"]);
  expect(graph.has("PrivateKey/workspace-bob")).toBe(true);
  expect(graph.before("storage-retain")).toContain("StorageClass/storage");
  expect(graph.before("workspace-alice-ready")).toContain("StatefulSet/workspace-alice");
  expect(graph.get("StatefulSet/workspace-alice").input("metadata", "annotations", "pulumi.com/skipAwait")).toBe(
    "true",
  );
});
