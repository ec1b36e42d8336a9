import { utimesSync } from "node:fs";
import { withNeeds } from "../../../hosts/steps/step";
import { parseInstallation } from "../../../hosts/survey/installation";
import { FakeHost, IMPATIENT } from "../../support/bash";

/** These act on fixed paths, so here they only say that they were called. */
const announcing = (...functions: string[]) => functions.map((name) => `${name}() { echo ${name}; }`).join("\n");
const membershipIs = (membership: string) => `membership() { echo ${membership}; }`;

describe("only a run that was planned for it", () => {
  const become = (membership: string) =>
    `${announcing("init_cluster", "join_cluster")}\n${membershipIs(membership)}\nbecome_member`;
  const planned = (verb: string, revision: string, TICKET = "") => ({
    sources: ["lib/membership", "host/membership"],
    parameters: { TICKET },
    verb,
    revision,
  });

  test.each([
    ["blank", "create", "init-1", "", "init_cluster"],
    ["unfinished", "create", "init-1", "", "init_cluster"],
    ["blank", "update", "join-1", "ticket", "join_cluster"],
    ["member", "create", "init-1", "", ""],
    ["member", "update", "join-1", "ticket", ""],
  ])("inits or joins: a %s host on %s %s", async (membership, verb, revision, ticket, action) => {
    expect(await new FakeHost().run(become(membership), planned(verb, revision, ticket))).toBe(action);
  });

  test.each([
    ["init is replayed by an update", "update", "init-1", ""],
    ["a join has no ticket", "create", "join-1", ""],
    ["a recorded join is replayed with its old ticket", "update", "join-0", "old"],
    ["the run only mends", "update", "mend-1", "old"],
  ])("makes a member: not when %s", async (_, verb, revision, ticket) => {
    const host = new FakeHost({ "/var/lib/gpuplane/records/test": "format\t1\nrevision\tjoin-0\nend\n" });
    expect(await host.failure(become("blank"), planned(verb, revision, ticket))).toMatch(/did not plan to make it one/);
  });

  test.each([
    ["host/retire", "create", "leave-1", true, "clean_host"],
    ["host/retire", "create", "leave-1", false, ""],
    ["host/retire", "update", "0", true, ""],
    ["host/membership", "delete", "0", true, "clean_host"],
    ["host/membership", "delete", "0", false, ""],
  ])("cleans a host: %s on %s %s, where our proof is %s", async (source, verb, revision, proof, action) => {
    const body = `${announcing("clean_host")}\nwas_joined_by_us() { ${proof}; }\nstep_main`;
    expect(await new FakeHost().run(body, { sources: [source], verb, revision })).toBe(action);
  });

  test.each([
    ["", "granted"],
    ['{"spent.join-1":"restored"}', "used"],
    ['{"test":"join-0"}', "granted"],
    ['{"other":"join-0","test":"join-1"}', "used"],
  ])("is granted a join, and only once: the cluster remembers %j", async (remembered, verdict) => {
    const body = `kube() { echo '${remembered}'; }\nclaim_grant join && echo granted || echo used`;
    expect(await new FakeHost().run(body, { sources: ["lib/grant"], revision: "join-1" })).toBe(verdict);
  });

  const CLUSTER_STEPS = ["ticket", "release-node", "forget-node", "helm-records", "issuer-key", "sweep", "snapshot"];
  test.each([...CLUSTER_STEPS.map((name) => `cluster/${name}`), "host/stage", "host/step-down"])(
    "does anything in %s",
    async (script) => {
      const outcome = await new FakeHost().step("step_main", {
        sources: ["lib/grant", script],
        notes: { tools: "v1" },
        verb: "update",
        revision: "0",
      });
      expect(outcome).toEqual({ status: 0, stdout: "", stderr: "" });
    },
  );
});

test.each([
  [60, "ours"],
  [86_400, "theirs"],
])("a CA made %i s after the mark of our attempt counts as %s", async (seconds, owner) => {
  const host = new FakeHost({ "/var/lib/gpuplane/attempt": "init\n", "/etc/kubernetes/pki/ca.crt": "" });
  const then = Date.now() / 1000 - seconds;
  utimesSync(host.path("/var/lib/gpuplane/attempt"), then, then);
  expect(await host.run("attempt_is_ours && echo ours || echo theirs", { sources: ["lib/membership"] })).toBe(owner);
});

test("the control planes of one run share an upload of the certificates, which each of their tokens owns", async () => {
  const host = new FakeHost({ "/etc/kubernetes/pki/sa.key": "secret", "/etc/gpuplane/kubeadm-init.yaml": "kind: A" });
  const share = async (token: string, revision: string, uploadedBy: string) => {
    host.stub({ kubeadm: `grep -oE '[0-9a-f]{64}' "\${@: -1}"`, kubectl: `echo ${uploadedBy}` });
    const body = `share_certificates ${token}.secret >/dev/null; echo "$certificate_key"`;
    const key = await host.run(body, { sources: ["lib/api", "cluster/ticket"], revision });
    return {
      key,
      patch: /--type (\w+).*token-(\w+)/
        .exec(host.calls(/patch secret kubeadm-certs/)[0]!)!
        .slice(1)
        .join(" "),
    };
  };
  const shares = [
    await share("aaa", "join-1", ""),
    await share("bbb", "join-again-1", "1"),
    await share("ccc", "join-2", "1"),
  ];
  expect(shares.map(({ key }) => shares.findIndex((other) => other.key === key))).toEqual([0, 0, 2]);
  expect(shares.map(({ patch }) => patch)).toEqual(["merge aaa", "strategic bbb", "merge ccc"]);
});

test("of a deleted Node's pods, only those of DaemonSets and ReplicaSets are deleted at once", async () => {
  const pods = "a agent DaemonSet\\nb web ReplicaSet\\nb train Job\\nb db StatefulSet\\nb bare \\n";
  const host = new FakeHost().stub({ kubectl: `[[ $* != *'get pods'* ]] || printf '${pods}'` });
  await host.run("NODE_NAME=gone delete_stateless_pods", { sources: ["lib/api", "cluster/forget-node"] });
  expect(
    host.calls(/delete pod/).map((call) => /namespace (\w+) delete pod (\w+)/.exec(call)!.slice(1).join("/")),
  ).toEqual(["a/agent", "b/web"]);
});

test("an interface is found by its exact address", async () => {
  const listing = ["2: eno2 inet 10.0.0.21/24", "5: bond0.40 inet 10.0.0.100/32", "5: bond0.40 inet 10.0.0.2/24"];
  const host = new FakeHost().stub({ ip: `echo '${listing.join("\n")}'` });
  expect(await host.run("interfaces_with 10.0.0.2", { sources: ["lib/membership"] })).toBe("bond0.40");
});

describe("an etcd member", () => {
  const member = (id: string, host: number, learner = false) =>
    `${id}, ${learner ? "unstarted" : "started"}, , https://10.0.0.${host}:2380, , ${learner}\n`;

  async function removeAt(host: number, members: string[], down = "none") {
    const machine = new FakeHost({ "/members": members.join("") });
    const body = `etcdctl() { if [[ $2 == list ]]; then cat "$ROOT/members"; else sed -i "/^$3,/d" "$ROOT/members"; fi; }
      etcd_healthy_at() { [[ $1 != ${down} ]]; }
      sleep() { SECONDS=$((SECONDS + 1000)); }
      remove_etcd_member_at 10.0.0.${host}`;
    const { status } = await machine.step(body, { sources: ["lib/etcd"] });
    return { status, left: machine.read("/members")!.match(/^\w+/gm) };
  }

  test("that never started is removed by its exact address", async () => {
    expect(await removeAt(1, [member("a", 10), member("b", 11), member("c", 1, true)])).toEqual({
      status: 0,
      left: ["a", "b"],
    });
  });

  test("stays while another one is down", async () => {
    const members = [member("a", 10), member("b", 11), member("c", 12)];
    expect(await removeAt(12, members, "10.0.0.11")).toEqual({ status: 1, left: ["a", "b", "c"] });
  });

  test("stays when it is the last", async () => {
    expect(await removeAt(10, [member("a", 10)])).toEqual({ status: 1, left: ["a"] });
  });
});

describe("the survey of the cluster", () => {
  async function surveyWhereFailing(question: string) {
    const body = `api_ready() { true; }
      etcd_members() { [[ etcd != *${question}* ]] && echo 'a 10.0.0.1 voter healthy'; }
      kube() { case $* in *${question}*) return 1 ;; */version) echo '{"gitVersion":"v1"}' ;; */nodes) echo '{"items":[]}' ;; esac; }
      survey_layers() { [[ layers != *${question}* ]]; }
      fact membership member; survey_cluster`;
    const parameters = {
      DESCRIBE_CLUSTER: true,
      API_SECONDS: 0,
      CA_NAMESPACE: "a",
      CA_SECRET: "b",
      CA_ISSUER: "c",
      POD_ROWS: "d",
      SETTINGS_SECRET: "e",
      OBJECT_RESOURCES: ["f"],
    };
    return parseInstallation(await new FakeHost().run(body, { sources: withNeeds("survey/cluster"), parameters }))
      .cluster;
  }

  test("counts when every question is answered", async () => {
    expect(await surveyWhereFailing("none-of-them")).toMatchObject({
      version: "v1",
      etcd: [{ id: "a" }],
      caSecret: undefined,
    });
  });

  test.each(["pods", "owner=helm", "crds", "etcd", "plndr-cp-lock", "layers"])(
    "does not take a failed question about %s for an empty answer",
    async (question) => {
      expect(await surveyWhereFailing(question)).toBeUndefined();
    },
  );
});

test("a changed kube-vip manifest is written only once the old container has gone", async () => {
  const manifest = "/etc/kubernetes/manifests/kube-vip.yaml";
  const host = new FakeHost({ [manifest]: "old\n", "/etc/gpuplane/kube-vip.yaml": "new @INTERFACE@\n" });
  const body = (container: string) =>
    `${IMPATIENT}; interfaces_with() { echo eno1; }; container_of() { echo ${container}; }; put_kube_vip`;
  const run = { sources: ["lib/api", "lib/vip", "host/membership"], parameters: { NODE_ADDRESS: "10.0.0.1" } };
  expect(await host.failure(body("still-there"), run)).toContain("the old kube-vip to stop");
  expect(host.read(manifest)).toBe("old\n");
  await host.run(body(""), run);
  expect([host.read(manifest), host.owed()]).toEqual(["new eno1\n", ["test.restart-kube-vip"]]);
});
