import { screen } from "../../../cli/status";
import { summarize } from "../../../cli/status/summary";
import { siteWith } from "../../support/sites";
import * as c from "./cluster";

function shared() {
  const snapshot = c.healthy(siteWith({ teams: [{ name: "vision" }] }));
  const hard = { "requests.nvidia.com/gpu": "4", "requests.nvidia.com/gpumem": "200k" };
  const used = { "requests.nvidia.com/gpu": "2", "requests.nvidia.com/gpumem": "3k" };
  Object.assign(snapshot.cluster, { jobs: [], quotas: [c.object("vision/gpuplane", { status: { hard, used } })] });
  return snapshot;
}

test("a slice of two cards counts twice, as HAMi does and the API does not", () => {
  const snapshot = shared();
  const pod = c.pod("vision/train", "gpu-h200", { "nvidia.com/gpu": "2" });
  const annotations = {
    "hami.io/vgpu-devices-allocated": "GPU-0a1b2c3d-1,NVIDIA,3000,0:GPU-4e5f6a7b-2,NVIDIA,3000,0:;",
  };
  snapshot.cluster.pods.push({ ...pod, metadata: { ...pod.metadata, annotations } });
  const text = screen(summarize(snapshot), c.NOW, false);
  expect(text).toMatch(/^vision +2 of 4 +6000 of 200000 MiB +- +-$/m);
  expect(text).toMatch(/^vision\/train +gpu-h200 +3000 MiB of GPU-0a1b2c3d, 3000 MiB of GPU-4e5f6a7b$/m);
});

test.each([
  [0, [{ name: "Deployment vision/web", why: "gets no pod: exceeded quota: gpuplane" }]],
  [1, []],
])("a refusal counts only while its Deployment lacks a pod: it has %i", (replicas, waiting) => {
  const snapshot = shared();
  snapshot.cluster.workloads.push(
    c.object("vision/web", { kind: "Deployment", spec: { replicas: 1 }, status: { replicas } }),
  );
  snapshot.cluster.warnings.push({
    involvedObject: { kind: "ReplicaSet", namespace: "vision", name: "web-5d9f" },
    reason: "FailedCreate",
    message: 'Error creating: pods "web-5d9f-x" is forbidden: exceeded quota: gpuplane',
  });
  expect(summarize(snapshot).waiting).toEqual(waiting);
});

test("a site without teams gets no such table", () => {
  expect(summarize(c.healthy())).not.toHaveProperty("teams");
});
