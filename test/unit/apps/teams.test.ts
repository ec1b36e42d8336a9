import * as k8s from "@pulumi/kubernetes";
import { Team, Users } from "../../../components/apps/teams";
import { layerManifests } from "../../../manifests";
import { teamBounds } from "../../../manifests/teams/bounds";
import { inCluster, inStack, withPod } from "../../support/facts";
import { runProgram } from "../../support/pulumi";
import { labSite, siteWith } from "../../support/sites";
import { edited, only, refusals } from "../cluster-checks/check";
import { problemsWith } from "../config/problems";
import { declare } from "../program/declare";
import { ADDON, MLFLOW, withAlice } from "./sites";

const vision = (more = {}) => ({ teams: [{ name: "vision", members: ["user-a"], ...more }] });
const inTeam = (more = {}) => withAlice({ team: "vision", ...more });

test.each([
  [vision({ name: "kube-public" }), /name is "kube-public": a namespace of this name is the cluster's/],
  [vision({ name: "cert-manager" }), /the cluster's/],
  [vision({ name: "gpuplane-users" }), /the cluster's/],
  [vision({ members: ["a@example.com"] }), /members\[0\].*cannot hold an @/],
  [vision({ podSecurity: "privileged" }), /write one of baseline, restricted/],
  [{ teams: [{ name: "a" }, { name: "a" }] }, /a is taken by teams\[0\]/],
  [{ ...vision(), addons: [{ ...ADDON, namespace: "vision" }] }, /the add-on monitor runs there/],
  [{ ...vision({ quota: { gpuMemoryMiB: 1 } }), gpu: { mode: "whole" } }, /would limit nothing there/],
  [inTeam(), /team is "vision": no team has this name/],
  [{ ...vision(), ...inTeam({ namespace: "other" }) }, /runs in the team's namespace/],
  [{ ...vision({ podSecurity: "restricted" }), ...inTeam() }, /sshd runs as root/],
  [
    { ...vision({ quota: { gpus: 0 } }), ...inTeam({ gpu: {} }) },
    /quota\.gpus is 0: its workspaces ask for more \(alice\)/,
  ],
  [{ ...vision({ quota: { memory: "31Gi" } }), ...inTeam({ replicas: 2 }) }, /quota\.memory is "31Gi"/],
  [{ ...vision(), routes: [{ ...MLFLOW, hostname: "192.168.222.200", path: "/vision/a" }] }, /\/vision is the team's/],
])("%j is refused", (stack, message) => {
  expect(problemsWith(stack)).toEqual(only(message));
});

test("workspaces may fill the quota", () => {
  const quota = { gpus: 3, cpu: 0.3, memory: "48Gi" };
  expect(problemsWith({ ...vision({ quota }), ...inTeam({ replicas: 3, cpuRequest: 0.1, gpu: {} }) })).toEqual([]);
});

test.each([
  [{}, {}, { defaultRequest: { cpu: "100m", memory: "256Mi" } }],
  [
    { gpus: 0, gpuMemoryMiB: 200000, cpu: 0.4, memory: "1024Mi" },
    {
      "requests.nvidia.com/gpu": "0",
      "requests.nvidia.com/gpumem": "200k",
      "limits.nvidia.com/gpumem": "200k",
      "requests.cpu": "400m",
      "limits.memory": "1Gi",
    },
    { defaultRequest: { cpu: "50m", memory: "128Mi" }, default: { memory: "128Mi" } },
  ],
])("the quota %j, and defaults that fit into it", (quota, hard, defaults) => {
  const [limits, range] = teamBounds(siteWith(vision({ quota })).apps.teams[0]!);
  expect([limits!.spec, range!.spec]).toEqual([{ hard }, { limits: [{ type: "Container", ...defaults }] }]);
});

test("a site without teams or administrators has nothing of theirs", () => {
  expect(Object.keys(layerManifests(labSite())).filter((name) => /team|user/.test(name))).toEqual([]);
});

test.each([false, true])(
  "members come after every bound, and the namespace goes only if asked: %s",
  async (deleteOnRemoval) => {
    const site = siteWith(vision({ deleteOnRemoval }));
    const { graph } = await runProgram(() => {
      const options = { provider: new k8s.Provider("cluster") };
      return new Team(site.apps.teams[0]!, new Users(site, options), options);
    });
    const bounds = ["ResourceQuota", "LimitRange", "CiliumNetworkPolicy"].map((kind) => `${kind}/team-vision`);
    expect(graph.before("RoleBinding/team-vision.gpuplane-edit")).toEqual(
      expect.arrayContaining([...bounds, "ValidatingAdmissionPolicyBinding/gpuplane-team-pods"]),
    );
    expect(Boolean(graph.get("Namespace/team-vision").retainOnDelete)).toBe(!deleteOnRemoval);
  },
);

test("the guard holds all that teams, local storage, mounts and manifests add", async () => {
  const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }];
  const site = siteWith({
    ...vision(),
    ...inTeam({ ports: [8888], mounts: [{ path: "/data", hostPath: "/srv/sets" }] }),
    storage: { local: { path: "/nvme/volumes" } },
    addons: [{ name: "plain", manifests }],
  });
  const graph = await declare(site);
  expect(graph.unguarded()).toEqual([]);
  expect(graph.before("StatefulSet/workspace-alice")).toEqual(
    expect.arrayContaining(["LimitRange/team-vision", "StorageClass/local-storage"]),
  );
  expect(graph.before("RoleBinding/team-vision.gpuplane-edit").filter((id) => id.startsWith("Release/"))).toEqual([
    "Release/cilium",
  ]);
});

test.each([
  [{}, 1],
  [{ "gpuplane.io/team": "vision" }, 0],
])("a team whose namespace exists with the labels %j gets %i warnings", (labels, count) => {
  const findings = edited(siteWith(vision()), inCluster({ objects: new Map([["Namespace /vision", labels]]) }));
  expect(findings.filter((each) => each.startsWith("warn team-namespace"))).toHaveLength(count);
});

describe("a team that goes with its namespace", () => {
  const deletable = inStack({ deletableTeams: ["vision"] });

  test("ends no job without leave", () => {
    const job = withPod({ name: "vision/train", usesGpu: true });
    expect(refusals(edited(labSite(), job))).toEqual([]);
    expect(refusals(edited(labSite(), deletable, job))).toEqual(only(/removes the namespace vision.*vision\/train/));
  });

  test("takes no workspace along that the stack file keeps", () => {
    const site = siteWith(withAlice({ namespace: "vision" }));
    expect(refusals(edited(site, deletable))).toEqual(only(/the team vision goes with its namespace/));
  });
});
