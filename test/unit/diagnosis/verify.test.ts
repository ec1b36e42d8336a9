import { diagnose } from "../../../cli/diagnosis/causes";
import { failed, skipped } from "../../../cli/verify/check";
import { judgeEtcd, judgeNodes, judgeVip } from "../../../cli/verify/checks/cluster";
import { judgeOutside, judgeResolves, parseLookup } from "../../../cli/verify/checks/dns";
import { judgeFailover } from "../../../cli/verify/checks/failover";
import * as gpu from "../../../cli/verify/checks/gpu-judgements";
import { judgePaths, peersOf } from "../../../cli/verify/checks/pod-network";
import { abandoned } from "../../../cli/verify/clean-up";
import { junit, table } from "../../../cli/verify/report";
import { runChecks } from "../../../cli/verify/run";
import { isAccepted, resultOf, selectChecks } from "../../../cli/verify/suite";
import { verifyImages } from "../../../mirror/inventory/operands";
import { labSite, siteWith } from "../../support/sites";
import * as c from "./cluster";

jest.mock("node:timers/promises", () => ({ setTimeout: () => Promise.resolve() }));

const said = (out, ok = true, err = "") => ({ ok, out, err });
const ids = (site, selection = {}) => [...new Set(selectChecks(site, selection).map(({ id }) => id))];

describe("the choice of checks", () => {
  test("follows the site, and fails over only on request", () => {
    expect(ids(labSite())).toHaveLength(19);
    expect(ids(labSite(), { failover: true }).at(-1)).toBe("vip-failover");
    expect(ids(siteWith({ gpu: { mode: "whole" }, gateway: null })).join()).not.toMatch(/hami|gateway/);
  });

  test("one that is named and has no subject is skipped, not dropped", () => {
    const [check] = selectChecks(siteWith({ gateway: null }), { only: ["gateway-host"] });
    expect(check.run(undefined as never)).toMatchObject({ status: "skipped" });
  });

  test("a waiver names a real check, and an image its registry", () => {
    expect(() => siteWith({ verify: { waive: ["cdua"] } })).toThrow(/one of nodes/);
    expect(() => siteWith({ verify: { images: { busybox: "busybox" } } })).toThrow(/registry/);
  });
});

describe("results", () => {
  const check = selectChecks(labSite(), { only: ["cuda"] })[0];

  test("a skip fails the run unless it is waived, and a failure cannot be waived", () => {
    const accepted = (outcome, waivers) => isAccepted(resultOf(check, outcome, [], waivers));
    expect([[], ["cuda"], ["cuda:gpu-b300"], ["cuda:gpu-h200"]].map((each) => accepted(skipped("x"), each))).toEqual([
      false,
      true,
      true,
      false,
    ]);
    expect(accepted(failed("x"), ["cuda"])).toBe(false);
  });

  test("a failure is given the first cause on its own node, and none from another", () => {
    const causeWith = (node) => {
      const snapshot = c.healthy();
      c.host(snapshot, node).driverError = "version mismatch";
      c.crash(snapshot, `hami-device-plugin-${node}`, "panic");
      return resultOf(check, failed("x"), diagnose(snapshot), []).cause;
    };
    expect(causeWith("gpu-b300")).toBe("gpu-b300: nvidia-smi fails on the host: version mismatch");
    expect(causeWith("gpu-h200")).toBeUndefined();
  });

  test.each([
    [0, ["lan-pool is disabled", "L2 announcement"]],
    [1, ["L2 announcement", "gateway-pool is disabled"]],
  ])("a pool is blamed only for the addresses that it gives: %#", (pool, causes) => {
    const snapshot = c.healthy();
    snapshot.cluster.pools[pool].spec = { disabled: true };
    snapshot.cluster.l2Policies = [];
    const checks = selectChecks(labSite(), { only: ["load-balancer", "gateway-host"] });
    expect(checks.map((each) => resultOf(each, failed("x"), diagnose(snapshot), []).cause)).toEqual(
      causes.map((cause) => expect.stringContaining(cause)),
    );
  });

  test("the reports keep skips apart from passes, and escape what a host said", () => {
    const results = [
      resultOf(check, skipped("no <GPU>"), [], ["cuda"]),
      resultOf(check, failed('"a" & \u001b'), [], []),
    ];
    expect(table(results)).toMatch(
      /skipped \(waived\)[^]*FAILED[^]*Not accepted: 0 passed, 1 failed, 1 skipped \(1 waived\)/,
    );
    expect(junit("lab", results, 1)).toMatch(
      /tests="2" failures="1" errors="0" skipped="1"[^]*<skipped message="waived: no &#60;GPU&#62;"[^]*<failure message="&#34;a&#34; &#38; {2}">/,
    );
  });
});

describe("judgements", () => {
  test.each([
    [judgeNodes, (s) => c.silence(s, "gpu-b300"), "gpu-b300 is not Ready"],
    [judgeNodes, (s) => c.host(s, "gpu-b300").stopped.push({ service: "kubelet" }), "does not run kubelet"],
    [judgeNodes, (s) => (s.cluster.nodes[0].status.nodeInfo.kubeletVersion = "v1.30.0"), "runs v1.30.0"],
    [judgeEtcd, (s) => c.stop(s, "k8s-cp3", "etcd"), "no healthy member on k8s-cp3"],
    [judgeEtcd, (s) => c.host(s, "k8s-cp1").controlPlane.etcdMembers.pop(), "no healthy member on k8s-cp3"],
    [judgeVip, (s) => (s.cluster.now += 60_000), "Nobody holds"],
    [judgeVip, (s) => c.host(s, "k8s-cp1").addresses.pop(), "is on no host"],
    [judgeVip, (s) => c.stop(s, "k8s-cp2", "kube-vip"), "does not run on k8s-cp2"],
  ])("%p: %#", (judge, damage, detail) => {
    const snapshot = c.healthy();
    expect(judge(snapshot).status).toBe("passed");
    damage(snapshot);
    expect(judge(snapshot)).toMatchObject({ status: "failed", detail: expect.stringContaining(detail) });
  });

  test("broken paths point at the node that they share", () => {
    const nodes = ["a", "b", "c"];
    const paths = nodes.flatMap((from, index) =>
      peersOf(nodes, index).map((to) => ({ from, to, error: [from, to].includes("c") ? "timed out" : undefined })),
    );
    expect(judgePaths(paths, "10.0.0.0/8")).toMatchObject({
      nodes: ["c"],
      detail: expect.stringMatching(/^4 of 6 .* to or from c;/),
    });
  });

  test("DNS: only a prompt no from the server passes for an outside name", () => {
    const lookup = (text, end = "10.02") => [parseLookup("a", said(`10.00\n${text}\n${end}\n`))];
    const server = "Server:\t10.96.0.10\nAddress:\t10.96.0.10:53\n\n";
    const [found, missing] = [`${server}Name:\tx\nAddress: 10.0.0.9\n`, `${server}** server can't find x.: NXDOMAIN\n`];
    const dead =
      "nslookup: write to '10.96.0.10': Connection refused\n;; connection timed out; no servers could be reached";
    const outside = [lookup(missing), lookup(missing, "14.00"), lookup(found), lookup(dead)].map(judgeOutside);
    expect(outside.map(({ status }) => status)).toEqual(["passed", "failed", "failed", "failed"]);
    expect(judgeResolves(lookup(found), "x", "10.0.0.9").status).toBe("passed");
    expect(judgeResolves(lookup(found), "x", "10.96.0.10").detail).toBe("from a: x is 10.0.0.9, not 10.96.0.10");
    expect(judgeResolves(lookup(missing), "x", undefined).detail).toContain("NXDOMAIN");
  });

  test("a memory limit holds only if the pod is refused within it, and sees it", () => {
    const judge = (out, memoryMib = 2048) => gpu.judgeLimit({ uuid: "", name: "", memoryMib }, said(out)).status;
    expect(judge("[HAMI-core Msg]: x\ntook 1408 then CUDA_ERROR_OUT_OF_MEMORY")).toBe("passed");
    expect([
      judge("took 2176 then CUDA_SUCCESS"),
      judge("took 1408 then CUDA_ERROR_OUT_OF_MEMORY", 143771),
      judge("took 0 then CUDA_ERROR_OUT_OF_MEMORY"),
      judge("took 128 then CUDA_ERROR_UNKNOWN"),
      judge(""),
    ]).toEqual(Array(5).fill("failed"));
  });

  test("wrong sums, a second card and an exit without output all fail", () => {
    const card = { uuid: "GPU-1", name: "H200", memoryMib: 2048 };
    const outcomes = [
      gpu.judgeCompute(said("correct 9 of 10 on a"), 1),
      gpu.judgeCompute(said(""), 1),
      gpu.judgeSmi(said("GPU-1, H200, 1\nGPU-2, H200, 1")),
      gpu.judgeSharing(card, said("GPU-2, H200, 2048"), [said("correct 1 of 1 on a")]),
      gpu.judgeSharing(card, said("GPU-1, H200, 2048"), [said("", false, "cuInit: CUDA_ERROR_NO_DEVICE")]),
    ];
    expect(outcomes.map(({ status }) => status)).toEqual(Array(5).fill("failed"));
  });

  test("cards that users hold are a skip", () => {
    expect(gpu.judgeStuckDevicePod([{ node: "a", why: "1 Insufficient nvidia.com/gpu" }]).status).toBe("skipped");
    expect(gpu.judgeStuckDevicePod([{ node: "a", why: "cannot pull its image" }]).status).toBe("failed");
  });

  test("a failover passes only if kube-vip also came back", () => {
    const outputs = ["moved b 3\nrestored", "moved b 3", "stuck nobody\nrestored", "refused busy"];
    expect(outputs.map((out) => judgeFailover("a", said(out)).status)).toEqual([
      "passed",
      "failed",
      "failed",
      "skipped",
    ]);
  });
});

test("only what a dead run of ours has left counts as abandoned", () => {
  const run = (name, owner, minutes, labels: object = { "gpuplane.io/verify": "true" }) => ({
    metadata: {
      name,
      labels,
      annotations: { "gpuplane.io/verify-owner": owner },
      creationTimestamp: new Date(c.NOW - minutes * 60_000).toISOString(),
    },
  });
  const objects = [
    run("gpuplane-verify-dead", "here 1", 1),
    run("gpuplane-verify-live", "here 2", 1),
    run("gpuplane-verify-elsewhere", "there 1", 1),
    run("gpuplane-verify-old", "there 1", 61),
    run("gpuplane-verify-users", "here 1", 61, {}),
    run("team", "here 1", 61),
  ];
  expect(abandoned(objects as never, c.NOW, "here", (pid) => pid === 2)).toEqual([
    "gpuplane-verify-dead",
    "gpuplane-verify-old",
  ]);
});

describe("a run against a scripted API", () => {
  async function run(
    only,
    {
      snapshot = c.healthy(),
      onCreate = (stop) => void stop,
      removal = said(""),
      inPod = undefined,
      get = undefined,
      sums = (cards) => "correct 8 of 8 on 0000:1B:00.0\n".repeat(cards),
    } = {},
  ) {
    const [created, removed, stop] = [JSON.parse("[]"), [] as string[], new AbortController()];
    const answer = (question: string) => {
      if (question.startsWith("kube create")) {
        created.push(...JSON.parse(question.slice(question.indexOf("{"), -1)).items);
        onCreate(stop);
      }
      if (question.includes("'namespace/")) return removed.push(question) && removal;
      const status = { ...c.condition("Ready"), loadBalancer: { ingress: [{ ip: "10.0.0.1" }] } };
      if (question.includes("events"))
        return said(JSON.stringify({ items: created.map((each) => ({ ...each, status })) }));
      if (inPod && question.includes("'exec'")) return inPod(question);
      if (question.includes("'nvidia-smi'")) return said("GPU-1, NVIDIA H200, 2048\n");
      if (question.endsWith("'compute'")) {
        const pod = created.find(({ kind, metadata }) => kind === "Pod" && question.includes(`'${metadata.name}'`));
        return said(sums(pod.spec.containers[0].resources.limits["nvidia.com/gpu"]));
      }
      return said(question.includes("'fill'") ? "took 1408 then CUDA_ERROR_OUT_OF_MEMORY\n" : "{}");
    };
    const ask = async (_, questions) => ({
      answers: Object.fromEntries(
        Object.entries<string>(questions).map(([name, question]) => [name, answer(question)]),
      ),
    });
    const world = {
      ask,
      get: (request) => get(request, created[0].metadata.name),
      say: () => {},
      signal: stop.signal,
      timeoutSeconds: 0,
    };
    return {
      results: await runChecks(snapshot, selectChecks(snapshot.site, { only }), world as never),
      created,
      removed,
    };
  }

  test("the GPU checks use an inventoried image with a whole glibc, stay in their namespace, and pin the second pod to the first's card", async () => {
    const { results, created, removed } = await run([
      "gpu-pod",
      "nvidia-smi",
      "cuda",
      "hami-sharing",
      "hami-memory-limit",
    ]);
    expect(results.map(({ status }) => status)).toEqual(Array(10).fill("passed"));
    const { name } = created[0].metadata;
    expect(created.filter(({ metadata }) => metadata.namespace !== name).map(({ kind }) => kind)).toEqual([
      "Namespace",
      "PriorityClass",
    ]);
    const pods = created.filter(({ kind }) => kind === "Pod");
    const images = [...new Set(pods.map(({ spec }) => spec.containers[0].image))];
    expect(images).toEqual(["docker.io/library/python:3.13-slim-trixie"]);
    expect(verifyImages(labSite()).map(({ reference }) => reference)).toContain(images[0]);
    expect(c.find(pods, "sharer").metadata.annotations).toEqual({ "nvidia.com/use-gpuuuid": "GPU-1" });
    expect(removed).toEqual([expect.stringContaining(`'namespace/${name}' 'priorityclass/${name}'`)]);
  });

  describe("`cuda`", () => {
    const ALLOCATED = "hami.io/vgpu-devices-allocated";
    const others = (created) => c.find(created, "cards-0");
    const withJob = (site, cards, annotations = {}) => {
      const snapshot = c.healthy(site);
      const job = c.pod("team/job", "gpu-b300", { "nvidia.com/gpu": String(cards) });
      snapshot.cluster.pods.push({ ...job, metadata: { ...job.metadata, annotations } });
      return snapshot;
    };

    test("computes on each card that HAMi has given to nobody", async () => {
      const snapshot = withJob(labSite(), 2, { [ALLOCATED]: "GPU-a-1,NVIDIA,1000,0:GPU-b-2,NVIDIA,1000,0:;" });
      const { results, created } = await run(["cuda"], { snapshot });
      expect(results[0]).toMatchObject({ status: "passed", detail: expect.stringContaining("the 5 more") });
      expect(others(created).metadata.annotations).toEqual({ "nvidia.com/nouse-gpuuuid": "GPU-a-1,GPU-b-2,GPU-1" });
      expect(others(created).spec.containers[0].resources.limits["nvidia.com/gpu"]).toBe(5);
    });

    test.each([
      [3, [1, 1, 4]],
      [7, [1, 1]],
    ])("with %i of eight whole cards held, its pods ask for %j", async (held, asked) => {
      const snapshot = withJob(siteWith({ gpu: { mode: "whole" } }), held);
      c.find(snapshot.cluster.nodes, "gpu-b300").status.allocatable["nvidia.com/gpu"] = "8";
      const { results, created } = await run(["cuda"], { snapshot });
      const pods = created.filter(({ kind, metadata }) => kind === "Pod" && metadata.name.endsWith("-0"));
      expect(pods.map(({ spec }) => spec.containers[0].resources.limits["nvidia.com/gpu"])).toEqual(asked);
      expect(results[0].status).toBe("passed");
    });

    test.each([
      ["correct 7 of 8 on 0000:DB:00.0\n", "7 of 8 on 0000:DB:00.0"],
      ["", "finds 6 cards in a pod that was given 7"],
    ])("fails if the last card says %j", async (last, detail) => {
      const sums = (cards) => "correct 8 of 8 on 0000:1B:00.0\n".repeat(cards - 1 || 1) + (cards > 1 ? last : "");
      const { results } = await run(["cuda"], { sums });
      expect(results[0]).toMatchObject({ status: "failed", detail: expect.stringContaining(detail) });
    });
  });

  test("a node on which processes cannot signal each other is named", async () => {
    const inPod = (question) =>
      question.includes("web-0") ? said("", false, "sh: can't kill pid 7: Permission denied") : said("");
    const { results } = await run(["pod-signals"], { inPod });
    expect(results).toMatchObject([
      { status: "failed", detail: expect.stringMatching(/on gpu-b300 cannot signal.*denied/) },
    ]);
  });

  test.each([
    ["null\nnvidiactl\n", "passed"],
    ["null\nnvidia0\nnvidia1\nnvidiactl\n", "failed"],
  ])("a container without a card that finds %j in /dev has %s", async (listing, status) => {
    const { results, created } = await run(["gpu-isolation"], { inPod: () => said(listing) });
    expect(results).toMatchObject([{ status }, { status }]);
    const { runtimeClassName, containers } = c.find(created, "cardless").spec;
    expect([runtimeClassName, containers[0].env, containers[0].resources]).toEqual([
      "nvidia",
      [{ name: "NVIDIA_VISIBLE_DEVICES", value: "all" }],
      undefined,
    ]);
  });

  test.each([
    [5, "passed", /answers$/],
    [4, "failed", /never from the backend on k8s-cp3$/],
  ])("an address at which %i of five backends answer has %s", async (backends, status, detail) => {
    let turn = 0;
    const get = async ({ path }, page) => ({ status: 200, body: path === "/pod" ? `web-${turn++ % backends}` : page });
    expect((await run(["load-balancer"], { get })).results).toMatchObject([
      { status, detail: expect.stringMatching(detail) },
    ]);
  });

  test.each([
    [["rdma", "rdma-port"], "passed"],
    [["rdma"], "failed"],
  ])("RDMA on a host with %j has %s", async (devices, status) => {
    const snapshot = c.healthy();
    c.host(snapshot, "gpu-b300").devices = devices;
    expect((await run(["rdma"], { snapshot, inPod: () => said("uverbs0") })).results).toMatchObject([{ status }]);
  });

  test("an interrupted run cleans up, and no waiver makes it a success", async () => {
    const snapshot = c.healthy(siteWith({ verify: { waive: ["rdma"] } }));
    const { results, removed } = await run(["rdma"], { snapshot, onCreate: (stop) => stop.abort() });
    expect(results).toMatchObject([{ status: "skipped", waived: false }]);
    expect(removed).toHaveLength(1);
  });

  test("a clean-up that fails is tried on every control plane, and fails the run", async () => {
    const { results, removed } = await run(["rdma"], { removal: said("", false, "connection refused") });
    expect(results).toMatchObject([{ status: "passed" }, { id: "clean-up", status: "failed" }]);
    expect(removed).toHaveLength(3);
  });

  test("without an API nothing is made, and nothing that needs it passes", async () => {
    const { results, created } = await run(undefined, {
      snapshot: { ...c.healthy(), cluster: undefined, adminNode: undefined },
    });
    expect(results.filter(isAccepted).map(({ id }) => id)).toEqual(["etcd"]);
    expect(created).toEqual([]);
  });
});
