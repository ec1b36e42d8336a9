import { readFileSync } from "node:fs";
import { join } from "node:path";
import { commandLine } from "../../../hosts/steps/run";
import { withNeeds } from "../../../hosts/steps/step";
import { parseInstallation } from "../../../hosts/survey/installation";
import { parseMemory } from "../../../hosts/survey/state";
import { FakeHost } from "../../support/bash";
import { GPU_LIMITS } from "../../support/limits";

const output = (...lines: string[]) => `${lines.join("\n")}\n`;

describe("a record", () => {
  // Hosts in service hold this format, so every later release must read it. Never edit the file.
  const FORMAT_1 = readFileSync(join(__dirname, "record-format-1.tsv"), "utf8");

  async function survey(record: string) {
    const host = new FakeHost({ "/var/lib/gpuplane/records/runtime": record });
    const body = 'observe() { echo "now $1"; }; survey_records; fact membership member';
    return parseInstallation(await host.run(body, { sources: withNeeds("survey/cluster") }));
  }

  test("of format 1 is read", async () => {
    const { records, newerFormats, prepared } = await survey(FORMAT_1);
    expect([newerFormats, prepared]).toEqual([[], true]);
    expect(records.runtime).toEqual({
      revision: "mend-0123456789ab",
      notes: { "drain.containerd": "2.3.5", cniPlugins: "v1.9.1" },
      items: [
        {
          kind: "program",
          key: "/usr/local/bin/containerd",
          left: expect.stringMatching(/^755:0:/),
          now: "now program",
          actions: ["restart-containerd"],
        },
        {
          kind: "file",
          key: "/etc/systemd/system/containerd.service",
          left: expect.stringMatching(/^644:0:/),
          now: "now file",
          actions: ["reload-systemd", "restart-containerd"],
        },
        { kind: "running", key: "containerd", left: "active", now: "now running", actions: [] },
      ],
    });
  });

  test.each([
    ["is cut short", FORMAT_1.slice(0, -30)],
    ["is empty", ""],
    ["is not a record", "hello\nend\n"],
    ["has no revision", FORMAT_1.replace(/revision.*\n/, "")],
    ["has a revision that is no plain word", FORMAT_1.replace("mend-", "mend; ")],
  ])("that %s counts as none", async (_, record) => {
    const { records, newerFormats } = await survey(record);
    expect([records.runtime, newerFormats]).toEqual([undefined, []]);
  });

  test("of a newer format is reported, not read", async () => {
    const { records, newerFormats } = await survey(FORMAT_1.replace("format\t1", "format\t2"));
    expect([records.runtime, newerFormats]).toEqual([undefined, ["runtime"]]);
  });
});

const podRow = (name, kind = "", limits = "") => `a|${name}|w1|${kind}|owner|${limits}${"|".repeat(10)}\n`;

describe("a host's answer", () => {
  test("may be that of a blank host, among other output", () => {
    expect(parseInstallation(output("Welcome!", "membership\tblank", "cpus\t8"))).toEqual({
      unfinished: [],
      settings: {},
      busy: false,
      prepared: false,
      membership: "blank",
      attempted: false,
      cleaning: false,
      traces: [],
      records: {},
      attachments: [],
      newerFormats: [],
      owed: [],
      certificates: [],
      componentVersions: [],
    });
  });

  test("tells of its certificates, its control plane and its unfinished work", () => {
    const lines = ["now\t86400", "certificate\tapiserver\t216000", "certificate\tadmin.conf\t0", "component\tv1.36.4"];
    const more = ["component\tv1.35.0", "encryption\tabc", "cleaning\tyes", "restoring\tour-ca"];
    expect(parseInstallation(output("membership\tmember", ...lines, ...more))).toMatchObject({
      certificates: [
        { name: "apiserver", daysLeft: 1.5 },
        { name: "admin.conf", daysLeft: -1 },
      ],
      componentVersions: ["v1.36.4", "v1.35.0"],
      encryptionKey: "abc",
      cleaning: true,
      restoring: "our-ca",
    });
  });

  test("leaves out the certificates that a site keeps beside kubeadm's, which no renewal would touch", async () => {
    const names = ["ca", "apiserver", "etcd/peer", "oidc", "etcd/backup-client"];
    const host = new FakeHost(Object.fromEntries(names.map((name) => [`/etc/kubernetes/pki/${name}.crt`, name])));
    const body = 'served_certificate() { :; }; expiry_as() { [[ $1 == *.conf || $1 == served-* ]] || echo "$1"; }';
    const listed = await host.run(`${body}; certificate_expiries`, { sources: ["recovery/certificates"] });
    expect(listed.split("\n")).toEqual(["ca", "apiserver", "etcd-peer"]);
  });

  test.each(["Jan  1 07:55:50 2028", "Sep  9 00:00:00 2030", "Dec 31 23:59:59 2029"])(
    "reads the expiry %s where date takes only ISO 8601",
    async (end) => {
      const body = `openssl() { echo 'notAfter=${end} GMT'; }
        date() { [[ $2 == [0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T* ]] && /bin/date "$@"; }`;
      const line = await new FakeHost().run(`${body}; expiry_as ca`, { sources: ["recovery/certificates"] });
      expect(line).toBe(`ca ${Date.parse(`${end} GMT`) / 1000}`);
    },
  );

  test("gives a certificate no expiry, and not one in 1970, where date fails", async () => {
    const body = "openssl() { echo 'notAfter=Jan  1 07:55:50 2028 GMT'; }; date() { false; }";
    expect(await new FakeHost().run(`${body}; expiry_as ca`, { sources: ["recovery/certificates"] })).toBe("");
  });

  test("tells of an interrupted run", () => {
    const lines = [
      "busy\tyes",
      "owed\truntime.restart-containerd",
      "membership\tunfinished",
      "attempt\tyes",
      "trace\t/a",
      "trace\t/b",
      "ca\tabc",
    ];
    expect(parseInstallation(output(...lines))).toMatchObject({
      busy: true,
      membership: "unfinished",
      attempted: true,
      traces: ["/a", "/b"],
      clusterId: "abc",
      owed: [{ step: "runtime", action: "restart-containerd" }],
    });
  });

  test.each(["", "membership\t"])("without a membership is never taken for a blank host: %j", (line) => {
    expect(() => parseInstallation(output(line))).toThrow();
  });
});

describe("a control plane's answer", () => {
  const base64 = (text: string) => Buffer.from(text).toString("base64");
  const nodes = [
    {
      metadata: { name: "cp1", labels: { a: "" } },
      spec: {
        taints: [
          { key: "k", effect: "NoSchedule" },
          { key: "k", value: "v", effect: "NoExecute" },
        ],
      },
      status: { conditions: [{ type: "Ready", status: "True" }], nodeInfo: { kubeletVersion: "v1.35.0" } },
    },
    {
      metadata: { name: "w1" },
      spec: {},
      status: {
        conditions: [
          { type: "DiskPressure", status: "True" },
          { type: "Ready", status: "Unknown" },
        ],
      },
    },
    { metadata: { name: "new" }, spec: {}, status: {} },
  ];

  function clusterOf(changes: Record<string, string> = {}, last = "cluster\tcomplete") {
    const answers = {
      version: '{"gitVersion":"v1.36.4"}',
      nodes: JSON.stringify({ items: nodes }),
      coredns: ".:53 {\n\terrors\n}\n",
      helm: "kube-system cilium 1 deployed\nkube-system cilium 2 pending-upgrade\n",
      vipHolder: "cp1",
      pods: [
        podRow("lone"),
        podRow("train", "Job", '{"nvidia.com/gpu":"2"}'),
        podRow("agent", "DaemonSet"),
        podRow("static", "Node"),
      ].join(""),
      caSecret: `gpuplane-intermediate-ca|gpuplane|${base64("the root")}`,
      issuer: "internal-ca|gpuplane-intermediate-ca",
      ...changes,
    };
    const asked = Object.entries(answers).map(([label, text]) => `${label}\t${base64(`${text}\n`)}`);
    const etcd = ["etcd\ta 10.0.0.1 voter healthy", "etcd\tb 10.0.0.2 learner unhealthy"];
    return parseInstallation(output("membership\tmember", ...asked, "crd\tone", "crd\ttwo", ...etcd, last)).cluster;
  }

  test("describes the cluster", () => {
    expect(clusterOf()).toMatchObject({
      version: "v1.36.4",
      nodes: [
        {
          name: "cp1",
          ready: true,
          kubeletVersion: "v1.35.0",
          labels: { a: "" },
          taints: ["k:NoSchedule", "k=v:NoExecute"],
        },
        { name: "w1", ready: false, labels: {}, taints: [] },
        { name: "new", ready: false, kubeletVersion: "", labels: {}, taints: [] },
      ],
      etcd: [
        { id: "a", address: "10.0.0.1", learner: false, healthy: true },
        { id: "b", address: "10.0.0.2", learner: true, healthy: false },
      ],
      pods: [
        { name: "a/lone", node: "w1", hasController: false, usesGpu: false, staysOnNode: false },
        { name: "a/train", node: "w1", hasController: true, usesGpu: true, staysOnNode: false },
        { name: "a/agent", node: "w1", hasController: true, usesGpu: false, staysOnNode: true },
        { name: "a/static", node: "w1", hasController: true, usesGpu: false, staysOnNode: true },
      ],
      vipHolder: "cp1",
      helm: ["deployed", "pending-upgrade"].map((status) => ({ namespace: "kube-system", name: "cilium", status })),
      crds: ["one", "two"],
      corefile: ".:53 {\n\terrors\n}",
      caSecret: { ours: true, root: "the root" },
      issuerSecret: "gpuplane-intermediate-ca",
    });
  });

  test.each(GPU_LIMITS)("takes the limits %s for a GPU: %s", (limits, usesGpu) => {
    expect(clusterOf({ pods: podRow("b", "Job", limits) })!.pods).toMatchObject([{ usesGpu }]);
  });

  test("tells what is absent from what is somebody else's", () => {
    expect(clusterOf({ caSecret: "", issuer: "", helm: "" })).toMatchObject({
      caSecret: undefined,
      issuerSecret: undefined,
      helm: [],
    });
    expect(clusterOf({ caSecret: "gpuplane-intermediate-ca||", issuer: "internal-ca|" })).toMatchObject({
      caSecret: { ours: false },
      issuerSecret: "",
    });
  });

  test("counts only when it is complete", () => {
    expect(clusterOf({}, "")).toBeUndefined();
  });
});

describe("the stack's export", () => {
  const resource = (type: string, name: string, more: object = {}) => ({
    urn: `urn:pulumi:lab::gpuplane::gpuplane:index:GpuCluster$${type}::${name}`,
    type,
    ...more,
  });
  const step = (name: string, revision: string, node: string, more: object = {}) =>
    resource("command:remote:Command", name, {
      inputs: { create: commandLine("create", revision, node), stdin: { ciphertext: "x" } },
      ...more,
    });
  const memoryOf = (deployment: object) => parseMemory(JSON.stringify({ version: 3, deployment }));

  test.each([{}, { resources: null }])("of a new stack remembers nothing: %j", (deployment) => {
    const { hadCluster, revisions, releases, adminNode } = memoryOf(deployment);
    expect([hadCluster, revisions, releases, adminNode]).toEqual([false, {}, [], undefined]);
  });

  test("remembers the cluster, its admin node, the revisions, the releases and the root", () => {
    const resources = [
      resource("pulumi:pulumi:Stack", "gpuplane-lab"),
      step("cp1-membership", "init-1", "cp1"),
      step("kubeconfig", "new-2", "cp2"),
      resource("kubernetes:core/v1:ConfigMapPatch", "coredns", {
        inputs: { metadata: { annotations: { "gpuplane.io/revision": "mend-3" } } },
      }),
      resource("gpuplane:index:RootCa", "root-ca"),
      resource("tls:index/selfSignedCert:SelfSignedCert", "root-ca", { outputs: { certPem: "the root" } }),
      resource("kubernetes:helm.sh/v3:Release", "cilium"),
      resource("kubernetes:helm.sh/v3:Release", "hami", { delete: true }),
    ];
    expect(memoryOf({ resources })).toMatchObject({
      hadCluster: true,
      adminNode: "cp2",
      revisions: { "cp1-membership": "init-1", kubeconfig: "new-2", coredns: "mend-3" },
      releases: ["cilium"],
      madeRoots: { 1: "the root" },
    });
  });

  test("does not take a project's own resources for ours", () => {
    const resources = [
      step("ldap-membership", "new-1", "cp1"),
      resource("kubernetes:helm.sh/v3:Release", "cilium"),
    ].map((each) => ({ ...each, urn: each.urn.replace("gpuplane:index:GpuCluster$", "") }));
    expect(memoryOf({ resources })).toMatchObject({ hadCluster: false, releases: [] });
  });

  test("of a run that was killed during init had no cluster", () => {
    const pending = [{ type: "creating", resource: step("cp1-membership", "init-1", "cp1") }];
    expect(memoryOf({ resources: [step("cp1-kubelet", "new-1", "cp1")], pending_operations: pending }).hadCluster).toBe(
      false,
    );
  });

  test("that cannot be understood is never taken for an empty stack", () => {
    expect(() => parseMemory("{}")).toThrow();
  });
});
