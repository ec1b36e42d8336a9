import { selinuxFiles, selinuxParameters } from "../../../hosts/files/selinux";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost } from "../../support/bash";
import { labSite, siteWith } from "../../support/sites";
import { STORAGE } from "./sites";

const ENFORCING = { os: { selinux: "enforcing" } };

test("only an enforcing site gets labels, and each node only those of its role", () => {
  const of = (site: ReturnType<typeof labSite>, name: string) => {
    const node = site.nodes.find((each) => each.name === name)!;
    return [
      ...Object.values(selinuxParameters(site, node)).flat(),
      ...selinuxFiles(site, node).map(({ path }) => path),
    ];
  };
  expect(of(siteWith({ ...ENFORCING, storage: STORAGE }), "gpu-h200")).toEqual([
    "/usr/local/vgpu=container_file_t",
    "/tmp/vgpulock=container_file_t",
    "virt_use_nfs",
    "/etc/tmpfiles.d/gpuplane-hami.conf",
  ]);
  expect(of(siteWith(ENFORCING), "k8s-cp1")).toContain("/var/lib/etcd=container_file_t");
  expect(of(siteWith({ ...ENFORCING, gpu: { mode: "whole" } }), "gpu-h200")).toEqual([]);
  expect([...of(labSite(), "gpu-h200"), ...of(labSite(), "k8s-cp1")]).toEqual([]);
});

/** Rocky, whose stubs keep a rule, a label, a boolean and the packages in files. */
function rocky(stubs: Record<string, string> = {}) {
  const context = (file: string) => `echo "system_u:object_r:$(cat "$ROOT/${file}" 2>/dev/null || echo usr_t):s0"`;
  const host = new FakeHost({ "/etc/os-release": 'ID="rocky"\n', "/etc/tmpfiles.d/gpuplane-hami.conf": "" }).stub({
    getenforce: "echo Permissive",
    rpm: "[[ -e $ROOT/installed ]]",
    dnf: 'touch "$ROOT/installed"',
    semanage: 'echo "$4" >"$ROOT/rule"',
    restorecon: '[[ $2 != -F ]] || cp "$ROOT/rule" "$ROOT/label"',
    matchpathcon: context("rule"),
    stat: context("label"),
    getsebool: 'echo "$1 --> $(cat "$ROOT/boolean" 2>/dev/null || echo off)"',
    setsebool: 'echo "$3" >"$ROOT/boolean"',
    "systemd-tmpfiles": "",
    ...stubs,
  });
  const folder = host.path("/usr/local/vgpu");
  const parameters = {
    SELINUX_MODE: "enforcing",
    IMAGE_FOLDER: "/var/lib/containerd",
    SELINUX_LABELS: [`${folder}=container_file_t`],
    SELINUX_BOOLEANS: ["virt_use_nfs"],
  };
  return { host, folder, step: { sources: withNeeds("os/security"), parameters } };
}

const CHANGES = /^(dnf|semanage|restorecon|setsebool)/;

test("the policy is installed and the folder gets a lasting label, once", async () => {
  const { host, folder, step } = rocky();
  await host.run("confine_containers", step);
  expect(host.calls(CHANGES)).toEqual(
    expect.arrayContaining([
      "dnf install --assumeyes --cacheonly container-selinux policycoreutils-python-utils",
      "restorecon -R -i /usr/local/bin",
      `semanage fcontext --add --type container_file_t --range s0 ${folder}(/.*)?`,
      `restorecon -R -F ${folder}`,
      "setsebool -P virt_use_nfs on",
    ]),
  );
  await host.run("confine_containers", step);
  expect(host.calls(CHANGES)).toEqual([]);
});

test("a folder that has lost its label shows as drift, and is repaired", async () => {
  const { host, folder, step } = rocky();
  await host.run("confine_containers", step);
  host.write("/label", "usr_t");
  expect(await host.run('observe label "${SELINUX_LABELS[0]}"', step)).toBe("not labelled");
  await host.run("confine_containers", step);
  expect(host.calls(CHANGES)).toEqual([`restorecon -R -F ${folder}`]);
});

test.each([
  ["a policy that cannot be installed", { dnf: "exit 1" }, /needs container-selinux/],
  ["a label that does not take", { restorecon: "" }, /did not take the SELinux type/],
])("%s stops the step", async (_, stubs, message) => {
  const { host, step } = rocky(stubs);
  expect(await host.failure("confine_containers", step)).toMatch(message);
});

test("a host whose SELinux is disabled is left alone", async () => {
  const { host, step } = rocky({ getenforce: "echo Disabled" });
  await host.run("confine_containers", step);
  expect(host.calls(/./)).toEqual(["getenforce"]);
});
