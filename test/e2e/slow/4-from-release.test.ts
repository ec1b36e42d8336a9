import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { exec, execOk, paths, reset } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { get, pod, runPod } from "../support/cluster";
import { editStack, expectEmptyPreview, preview, up } from "../support/pulumi";
import { story } from "../support/story";

/** 0.1.0. */
const RELEASE = "09a0929";

const step = story();
const checkout = mkdtempSync(join(tmpdir(), "gpuplane-release-"));

async function upWithRelease() {
  const archive = execFileSync("git", ["archive", RELEASE], { cwd: paths.project, maxBuffer: 2 ** 28 });
  execFileSync("tar", ["--extract", "--directory", checkout], { input: archive });
  symlinkSync(join(paths.project, "node_modules"), join(checkout, "node_modules"));
  const undo = editStack((config) => delete config.verify);
  copyFileSync(paths.stackFile, join(checkout, basename(paths.stackFile)));
  undo();
  const { status, stdout } = await exec(["pulumi", "up", "--yes", "--skip-preview"], { cwd: checkout });
  expect(status === 0 ? "" : stdout.slice(-6000)).toBe("");
}

async function usersContainers() {
  const { items } = await get("pods", "--all-namespaces");
  return items
    .filter(({ metadata }) => ["trainer", "ws-alice-0"].includes(metadata.name))
    .flatMap(({ status }) => status.containerStatuses.map(({ containerID, state }) => ({ containerID, state })));
}

async function inWorkspace(script) {
  const [{ metadata }] = (await get("pods", "--all-namespaces", "--field-selector=metadata.name=ws-alice-0")).items;
  return kubectl(["exec", `--namespace=${metadata.namespace}`, metadata.name, "--", "sh", "-c", script]);
}

const losses = ({ changes }) => changes.filter((change) => /^(delete|replace) /.test(change));

afterAll(async () => {
  rmSync(checkout, { recursive: true });
  if (process.env.E2E_KEEP !== "1") await reset();
});

step("the release builds a cluster, with a GPU job and an RDMA workspace on NFS", async () => {
  await reset();
  editStack((config) => {
    config.storage = { nfs: { server: "192.0.2.60", share: "/from-release" } };
    config.workspaces = [
      {
        name: "alice",
        image: "docker.io/sandbox/debian-sshd:13",
        rdma: true,
        cpu: 1,
        cpuRequest: 0.01,
        memory: "256Mi",
        ephemeralStorage: "100Mi",
        ssh: { authorizedKeys: [readFileSync(`${paths.sshPrivateKey}.pub`, "utf8")] },
      },
    ];
  });
  await upWithRelease();
  await runPod(pod("trainer", {}, { resources: { limits: { "nvidia.com/gpu": 1 } } }));
  await inWorkspace("echo kept >/workspace/file");
});

step("today's code takes it over in one `up`, and both run on", async () => {
  const before = await usersContainers();
  expect(before).toHaveLength(2);
  const previewed = await preview();
  expect(previewed.messages).toContain("only pods that start afterwards");
  expect(previewed.messages).not.toContain("drains ");
  expect(previewed.messages).toContain("[changed-defaults]");
  expect(losses(previewed)).toEqual(["replace storage"]);
  expect(losses(await up())).toEqual(["replace storage"]);
  expect(await usersContainers()).toEqual(before);
  expect(await inWorkspace("cat /workspace/file")).toBe("kept\n");
  await expectEmptyPreview();
  await execOk(["gpuplane", "status", "--stack", "sandbox"]);
});

step("the workspace loses its privileges with its next restart, and keeps its files", async () => {
  const level = async () => (await get("namespace/ws-alice")).metadata.labels["pod-security.kubernetes.io/enforce"];
  const security = async () => (await get("pod/ws-alice-0", "--namespace=ws-alice")).spec.containers[0].securityContext;
  expect([await level(), (await security()).capabilities]).toEqual(["privileged", { add: ["IPC_LOCK"] }]);
  editStack((config) => {
    config.workspaces[0].memory = "300Mi";
    config.cluster.endSessions = ["alice"];
  });
  await up();
  expect([await level(), (await security()).capabilities]).toEqual(["baseline", undefined]);
  expect(await inWorkspace("cat /workspace/file")).toBe("kept\n");
  await expectEmptyPreview();
});

step("another share is previewed as a replacement of the class, and of nothing else", async () => {
  const undo = editStack((config) => (config.storage.nfs.share = "/elsewhere"));
  expect(losses(await preview().finally(undo))).toEqual(["replace storage"]);
});
