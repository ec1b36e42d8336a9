import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { pauseImage } from "../../mirror/layout";
import { configConsumers, exec, paths } from "../../sandbox/api";
import { LAB_TEXT, labSite } from "../support/sites";
import { blocksOf } from "../unit/docs/pages";

const out = mkdtempSync(join(tmpdir(), "gpuplane-lab-"));
const rendered = (node, path) => join(out, "hosts", node, path);
let programs;

// The lab's addresses are a real site's, so whatever reads them gets no network.
const ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@" 2>&1', "-"];
const isolated = (...command) => execFileSync(ISOLATED[0], [...ISOLATED.slice(1), ...command], { encoding: "utf8" });

beforeAll(async () => {
  programs = await configConsumers();
  isolated("node", join(paths.project, "cli/gpuplane.js"), "render", "--stack", "lab", "--out", out);
});
afterAll(() => rmSync(out, { recursive: true }));

function validate(text) {
  const file = join(out, "kubeadm.yaml");
  writeFileSync(file, text);
  return isolated(programs.kubeadm, "config", "validate", "--config", file);
}

test("kubeadm 1.36 accepts the lab's init config, and would not with a misspelt key", () => {
  const text = readFileSync(rendered("k8s-cp1", "etc/gpuplane/kubeadm-init.yaml"), "utf8");
  expect(isolated(programs.kubeadm, "version", "--output", "short")).toMatch(/^v1\.36\./);
  expect(validate(text)).toMatch(/^ok$/m);
  expect(() => validate(text.replace("controlPlaneEndpoint", "controlplaneEndpoint"))).toThrow();
});

test.each(["k8s-cp2", "gpu-b300"])("kubeadm 1.36 accepts the join config of %s", (node) => {
  const text = readFileSync(rendered(node, "etc/gpuplane/kubeadm-join.yaml"), "utf8")
    .replace("@TOKEN@", "abcdef.0123456789abcdef")
    .replace("@CA_HASH@", `sha256:${"a".repeat(64)}`)
    .replace("@CERTIFICATE_KEY@", "b".repeat(64));
  expect(validate(text)).toMatch(/^ok$/m);
});

test("kubeadm 1.36 wants the pause image that containerd is given, and no kube-proxy", () => {
  const images = isolated(
    programs.kubeadm,
    "config",
    "images",
    "list",
    "--config",
    rendered("k8s-cp1", "etc/gpuplane/kubeadm-init.yaml"),
  );
  expect(images.split("\n")).toContain(pauseImage(labSite().versions));
  expect(images).not.toContain("kube-proxy");
});

test("containerd 2.3 reads the lab's config as written, with no migration and no unknown key", () => {
  const dump = isolated(
    programs.containerd,
    "--config",
    rendered("gpu-h200", "etc/containerd/config.toml"),
    "config",
    "dump",
  );
  expect(dump).not.toMatch(/level=warn|WARN/);
  expect(parse(dump).plugins).toMatchObject({
    "io.containerd.cri.v1.images": {
      pinned_images: { sandbox: "registry.k8s.io/pause:3.10.2" },
      registry: { config_path: "/etc/containerd/certs.d" },
    },
    "io.containerd.cri.v1.runtime": { containerd: { runtimes: { runc: { options: { SystemdCgroup: true } } } } },
  });
});

test("the lab's whole plan is shown with no network, and `up` refuses to work blind", async () => {
  const project = mkdtempSync(join(out, "project-"));
  writeFileSync(join(project, "Pulumi.lab.yaml"), LAB_TEXT);
  const script = `
    cp Pulumi.yaml package.json program.js "$1"
    ln -s "$PWD"/{node_modules,packaging} "$1"
    cd "$1" && pulumi stack init lab && pulumi preview --stack lab && ! pulumi up --stack lab --yes --skip-preview`;
  const env = { GPUPLANE_OFFLINE: "1", PULUMI_BACKEND_URL: `file://${project}`, PULUMI_STACK: "lab" };
  const { status, stdout } = await exec([...ISOLATED, "bash", "-ec", script, "-", project], { env });
  for (const name of [
    "k8s-cp1-os",
    "k8s-cp2-control-plane",
    "k8s-cp3-membership",
    "gpu-b300-membership",
    "Release cilium",
    "Release hami",
    "Gateway shared-gateway",
    "ValidatingAdmissionPolicy gpuplane-site-names",
    "ValidatingAdmissionPolicy gpuplane-hostname-owners",
  ]) {
    expect(stdout).toContain(`${name} create`);
  }
  expect(blocksOf("README.md", "text").join()).toContain(/\+ \d+ to create/.exec(stdout)![0]);
  expect(stdout).toContain("GPUPLANE_OFFLINE=1 is for `pulumi preview` only");
  expect(status).toBe(0);
});
