import { FakeHost, IMPATIENT, noted, recordOf, type StepRun } from "../../support/bash";

const MANIFESTS = "/etc/kubernetes/manifests";
const PKI = "/etc/kubernetes/pki";
const COMPONENTS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
const MANIFEST = "    image: registry/component:v1\n";

const NOTES = {
  ...Object.fromEntries(COMPONENTS.map((name) => [`restart.${name}`, "old"])),
  certificateNames: "old",
  clusterConfiguration: "old",
};

const KUBEADM = `cd "$ROOT"
case $* in
  upgrade*)
    [[ $2 == node ]] || echo "kubernetesVersion: $3" >uploaded
    sed -i s/:v1/:v2/ .${MANIFESTS}/*
    [[ ! -e cut-off ]] || { rm cut-off; exit 1; } ;;
  "init phase control-plane"*) [[ -e same-manifest ]] || echo '# new' >>".${MANIFESTS}/kube-$4.yaml" ;;
  "init phase certs"*) echo new >.${PKI}/apiserver.crt; echo new >.${PKI}/apiserver.key ;;
  config*) printf '%s\\n' registry/etcd:3 registry/coredns/coredns:v9 ;;
esac`;

function member(files: Record<string, string> = {}) {
  return new FakeHost({
    ...Object.fromEntries([...COMPONENTS, "kube-vip"].map((name) => [`${MANIFESTS}/${name}.yaml`, MANIFEST])),
    ...Object.fromEntries(
      ["apiserver.crt", "apiserver.key", "encryption.yaml"].map((name) => [`${PKI}/${name}`, "old"]),
    ),
    "/var/lib/gpuplane/records/test": recordOf(NOTES, "renew-0"),
    "/uploaded": "kubernetesVersion: v1\n",
    "/stopped": "",
    "/grants": '{"etcd-snapshot":"snapshot-1"}',
    "/latest": "",
    ...files,
  }).stub({
    kubeadm: KUBEADM,
    kubectl: 'case $* in *kubeadm-config*) cat "$ROOT/uploaded" ;; *gpuplane-grants*) cat "$ROOT/grants" ;; esac',
    crictl: 'if [[ $1 == ps ]]; then cat "$ROOT/latest"; else echo . >>"$ROOT/stopped"; fi',
    curl: "",
    systemctl: "",
  });
}

/** A container is new once its manifest has changed or something was stopped. */
const PRELUDE = `${IMPATIENT}\n${noted("hand_over_the_address", "renew_certificates", "take_snapshot", "take_turn", "end_turn")}
  membership() { echo member; }
  all_members_healthy() { true; }
  own_api_address() { :; }
  container_of() { cat "$MANIFESTS/$1.yaml" "$ROOT/stopped" | digest_of; }\n`;
const MAIN = `${PRELUDE}step_main`;

function run(host: FakeHost, { VERSION = "v1", changed = [] as string[], revision = "mend-1" } = {}): StepRun {
  return {
    sources: [
      ..."api grant membership etcd static-pods encryption programs root-kubeconfig turn"
        .split(" ")
        .map((name) => `lib/${name}`),
      "host/control-plane",
    ],
    revision,
    notes: { ...NOTES, ...Object.fromEntries(changed.map((key) => [key, "new"])) },
    parameters: {
      NODE_NAME: "cp1",
      VERSION,
      NODE_ADDRESS: "192.0.2.1",
      IGNORED_PREFLIGHT: "",
      CERTIFICATE_NAMES: ["api.example"],
      AUDIT_LOGS: host.path("/audit"),
    },
  };
}

const events = (host: FakeHost) =>
  host.calls().flatMap((call) => {
    const event =
      /^(?:hand_over|renew)|upgrade \w+|(?:control-plane|certs) [\w-]+|upload-config|\bstop\b|coredns=.*/.exec(call);
    return event?.[0] ?? [];
  });

test.each(["mend-1", "renew-0"])(
  "a control plane that is as recorded is left alone by the run %s",
  async (revision) => {
    const host = member();
    await host.run(MAIN, run(host, { revision }));
    expect(host.calls()).toEqual([]);
  },
);

test("a host that has yet to join owes nothing for its files", async () => {
  const host = member({ "/var/lib/gpuplane/owed/test.restart-kube-apiserver": "" });
  await host.run(`${PRELUDE}membership() { echo blank; }\nstep_main`, run(host, { VERSION: "v2" }));
  expect([host.calls(), host.owed()]).toEqual([[], []]);
});

test("certificates are renewed on a new grant, once the address has moved", async () => {
  const host = member();
  await host.run(MAIN, run(host, { revision: "renew-1" }));
  expect(events(host)).toEqual(["hand_over", "renew"]);
});

describe("an upgrade", () => {
  const upgrade = (host: FakeHost) => run(host, { VERSION: "v2" });

  test.each([
    ["v1", "upgrade apply"],
    ["v2", "upgrade node"],
  ])(
    "of a cluster at %s hands the address over, runs %s, and restarts kube-vip for its new certificate",
    async (at, command) => {
      const host = member({ "/uploaded": `kubernetesVersion: ${at}\n` });
      await host.run(MAIN, upgrade(host));
      expect(events(host)).toEqual(["hand_over", command, "stop", "coredns=registry/coredns/coredns:v9"]);
      expect(host.calls(/^kubeadm upgrade/)).toEqual([expect.stringContaining("--skip-phases addon")]);
      expect(host.owed()).toEqual([]);
    },
  );

  test("that was cut off is applied again, although the manifests and the cluster have the new version", async () => {
    const host = member({ "/cut-off": "" });
    await host.failure(MAIN, upgrade(host));
    await host.run(MAIN, upgrade(host));
    expect([events(host)[1], host.owed()]).toEqual(["upgrade apply", []]);
  });

  test.each([
    ["an etcd member is down", "all_members_healthy() { false; }"],
    ["the cluster's version cannot be read", "kube() { false; }"],
    ["the address stays", "hand_over_the_address() { fail no; }"],
  ])("does not begin while %s", async (_, fault) => {
    const host = member();
    await host.failure(`${PRELUDE}${fault}\nstep_main`, upgrade(host));
    expect(host.calls(/^kubeadm/)).toEqual([]);
  });
});

describe("new settings", () => {
  const NAMES = ["certificateNames", "restart.kube-apiserver", "clusterConfiguration"];
  const CRASHING = { "/latest": '{"id": "newer", "attempt": 2, "state": "CONTAINER_EXITED"}' };
  const served = (host: FakeHost) =>
    [`${MANIFESTS}/kube-apiserver.yaml`, `${PKI}/apiserver.crt`, `${PKI}/apiserver.key`].map((path) => host.read(path));

  test("restart only their own component, and the address stays unless that is the API server", async () => {
    const host = member();
    await host.run(MAIN, run(host, { changed: ["restart.kube-scheduler", "clusterConfiguration"] }));
    expect(events(host)).toEqual(["control-plane scheduler", "upload-config"]);
  });

  test("stop a container whose manifest is the same, and ask the API server for each name", async () => {
    const host = member({ "/same-manifest": "" });
    await host.run(MAIN, run(host, { changed: NAMES }));
    expect(events(host)).toEqual(["hand_over", "certs apiserver", "control-plane apiserver", "stop", "upload-config"]);
    expect(host.calls(/https:..api.example:6443/)).toHaveLength(1);
  });

  test("that crash are taken back, and never reach the cluster's configuration", async () => {
    const host = member(CRASHING);
    expect(await host.failure(MAIN, run(host, { changed: NAMES }))).toMatch(
      /does not start[^]*last manifest that worked/,
    );
    expect(served(host)).toEqual([MANIFEST, "old", "old"]);
    expect(events(host)).not.toContain("upload-config");
    await host.write("/latest", "").run(MAIN, run(host, { changed: NAMES }));
    expect([served(host), host.owed()]).toEqual([[`${MANIFEST}# new\n`, "new\n", "new\n"], []]);
  });

  test("are recorded one by one, so that an undone edit reaches the component that took it", async () => {
    const host = member();
    const changed = ["restart.kube-apiserver", "restart.kube-scheduler"];
    await host.failure(
      `${PRELUDE}takes_new_settings() { [[ $1 != kube-scheduler ]]; }\nstep_main`,
      run(host, { changed }),
    );
    await host.run(MAIN, run(host));
    expect(host.calls(/phase control-plane/).map((call) => call.split(" ")[4])).toEqual(["apiserver", "scheduler"]);
  });

  test.each([
    ["mend-1", 0],
    ["mend-2", 1],
  ])("in the run %s follow %i snapshots of the step's own", async (revision, count) => {
    const host = member();
    await host.run(MAIN, run(host, { changed: ["restart.kube-scheduler"], revision }));
    expect(host.calls(/^take_snapshot/)).toHaveLength(count);
  });

  test("of a step that was killed are not taken for the last that worked", async () => {
    const host = member(CRASHING);
    await host.failure(`${PRELUDE}takes_new_settings() { kill -KILL $$; }\nstep_main`, run(host, { changed: NAMES }));
    expect(served(host)).not.toContain("old");
    await host.failure(MAIN, run(host, { changed: NAMES }));
    expect(served(host)).toEqual([MANIFEST, "old", "old"]);
  });

  test("are not taken back with half a file when the disk is full", async () => {
    const host = member();
    const full =
      'takes_new_settings() { cat() { if [[ $1 == */last-good/* ]]; then return 1; fi; command cat "$@"; }; fail full; }';
    await host.failure(`${PRELUDE}${full}\nstep_main`, run(host, { changed: NAMES }));
    expect(served(host)).toEqual([`${MANIFEST}# new\n`, "new\n", "new\n"]);
    expect(host.read("/var/lib/gpuplane/last-good/apiserver.key")).toBe("old");
  });
});

describe("root's kubeconfig", () => {
  const [ADMIN, OWN] = ["/etc/kubernetes/admin.conf", "/root/.kube/config"];
  const copy = (host: FakeHost) =>
    host.run("copy_kubeconfig_for_root", { sources: ["lib/api", "lib/root-kubeconfig"] });

  test("follows admin.conf, and only root reads it", async () => {
    const host = new FakeHost({ [ADMIN]: "first\n" });
    await copy(host);
    await host.bash(`echo renewed >.${ADMIN}`);
    await copy(host);
    expect(host.read(OWN)).toMatch(/^#.*\nrenewed\n$/);
    expect((await host.bash(`stat -c %a .${OWN}`)).stdout).toBe("600\n");
  });

  test("is left alone where root has one of its own", async () => {
    const host = new FakeHost({ [ADMIN]: "ours\n", [OWN]: "theirs\n" });
    await copy(host);
    expect(host.read(OWN)).toBe("theirs\n");
  });
});
