import { eventually, exec, execOk, restoreStackFile, topology } from "../../sandbox/api";
import { kubectl } from "../../sandbox/verify";
import { apply, get, names, onEach, pod } from "./support/cluster";
import { issue, person } from "./support/people";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, nodeIn, up } from "./support/pulumi";
import { story } from "./support/story";

const step = story();
const [a, b, c, admin] = ["user-a", "user-b", "user-c", "user-d"].map(person);
const { domain, address } = topology.gateway;

const WHOLE = { "gpuplane.io/gpu-mode": "whole" };
const asking = (name, limits, nodeSelector = {}) => pod(name, { nodeSelector }, { resources: { limits } });
const cards = (name, count) => asking(name, { "nvidia.com/gpu": count }, WHOLE);
const slice = (name, mebibytes) => asking(name, { "nvidia.com/gpu": 1, "nvidia.com/gpumem": mebibytes });
const object = (apiVersion, kind, rest, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "x", ...metadata },
  ...rest,
});
const route = (spec, kind = "HTTPRoute") =>
  object("gateway.networking.k8s.io/v1", kind, {
    spec: { parentRefs: [{ name: "shared-gateway", namespace: "gateway-system" }], ...spec },
  });
const under = (value) => ({ rules: [{ matches: [{ path: { value } }] }] });
const certificate = (spec) =>
  object("cert-manager.io/v1", "Certificate", {
    spec: { secretName: "x", issuerRef: { kind: "ClusterIssuer", name: "internal-ca" }, ...spec },
  });

/** Each act's refusal, so that one run names every act that got through. */
async function expectRefused(acts: [string, () => Promise<unknown>, RegExp][]) {
  const answers = {};
  for (const [name, act] of acts) answers[name] = await act().then(() => "allowed", String);
  expect(answers).toEqual(Object.fromEntries(acts.map(([name, , refusal]) => [name, expect.stringMatching(refusal)])));
}

beforeAll(ensureCluster);

step("one up brings two teams and an administrator, with a node in each GPU mode", async () => {
  editStack((config) => {
    nodeIn(config, "gpu2").gpu.mode = "whole";
    config.cluster.admins = ["user-d"];
    config.teams = [
      { name: "vision", members: ["user-a", "user-b"], quota: { gpus: 4, gpuMemoryMiB: 10000, cpu: 2, memory: "4Gi" } },
      { name: "speech", members: ["user-c"], deleteOnRemoval: true },
    ];
  });
  await expect(issue("user-a")).rejects.toThrow("Run `pulumi up` first");
  await up();
  await expect(issue("user-e")).rejects.toThrow("The stack file has no user-e");
  for (const user of ["user-a", "user-b", "user-c", "user-d"]) await issue(user, "--days", "2");
  const { users } = JSON.parse(await a.kubectl(["config", "view", "--raw", "--output=json"]));
  expect(users.map(({ user }) => Object.keys(user))).toEqual([["token"]]);
  const { exp, iat } = JSON.parse(atob(users[0].user.token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/")));
  expect(exp - iat).toBe(2 * 86400);
  await expectEmptyPreview();
});

step("a member runs a plain pod, whole cards and a slice, and the audit log has the name", async () => {
  await Promise.all([pod("plain"), cards("cards", 2), slice("slice", 6000)].map((each) => a.run(each)));
  const placed = (await get("pods", "--namespace=vision")).items.map(({ metadata, spec }) => [
    metadata.name,
    spec.nodeName,
  ]);
  expect(Object.fromEntries(placed)).toMatchObject({ cards: "gpu2", slice: "gpu1" });
  expect(await b.kubectl(["exec", "cards", "--", "sh", "-c", "printf %s $NVIDIA_VISIBLE_DEVICES"])).toMatch(
    /^GPU-[^,]+,GPU-[^,]+$/,
  );
  await b.kubectl(["label", "pod/slice", "seen=yes"]);
  const logs = await onEach("grep -h gpuplane-users:user-a /var/log/kubernetes/audit/audit.log || true", [
    "cp1",
    "cp2",
    "cp3",
  ]);
  expect(Object.values(logs).join("\n")).toMatch(/"verb":"create".*gpuplane-users:user-a".*"name":"cards"/);
});

step("the pod that would pass the quota is refused, in both modes", async () => {
  const plain = (resources) => pod("more", {}, { resources });
  await expectRefused([
    ["whole cards", () => a.create(cards("more", 2)), /exceeded quota.*requests\.nvidia\.com\/gpu=2/],
    ["HAMi's cards", () => a.create(asking("more", { "nvidia.com/gpu": 2 })), /exceeded quota.*nvidia\.com\/gpu=2/],
    ["a slice", () => a.create(slice("more", 4001)), /exceeded quota.*nvidia\.com\/gpumem=4001/],
    ["cores", () => a.create(plain({ requests: { cpu: 2 } })), /exceeded quota.*requests\.cpu/],
    ["memory", () => a.create(plain({ limits: { memory: "3Gi" } })), /exceeded quota.*limits\.memory/],
  ]);
  await Promise.all([a.tryOut(cards("fits", 1)), a.tryOut(slice("fits", 4000))]);
});

step("status shows who holds what, against which quota, and what waits", async () => {
  const template = { spec: { ...cards("", 2).spec, restartPolicy: "Never" } };
  await a.create(object("batch/v1", "Job", { spec: { template } }, { name: "train" }));
  await c.create(cards("large", 8));
  await eventually("both to wait", 120, async () => {
    const screen = await execOk(["gpuplane", "status", "--stack", "sandbox"]);
    expect(screen).toMatch(/^vision +3 of 4 +6000 of 10000 MiB +0\.3 of 2 +1\.5 of 4 GiB$/m);
    expect(screen).toMatch(/^vision\/cards +gpu2 +2 GPUs\nvision\/slice +gpu1 +1 GPU$/m);
    expect(screen).toMatch(/^Pod speech\/large +is not scheduled: .*Insufficient nvidia\.com\/gpu/m);
    expect(screen).toMatch(/^Job vision\/train +gets no pod: exceeded quota/m);
  });
  await Promise.all([a.kubectl(["delete", "job/train"]), c.kubectl(["delete", "pod/large"])]);
});

step("a member cannot become root on a node", async () => {
  const mounting = (source) => () => a.create(pod("x", { volumes: [{ name: "v", ...source }] }));
  const marked = (metadata) => () => a.create({ ...pod("x"), metadata: { name: "x", ...metadata } });
  const volume = { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], hostPath: { path: "/" } };
  await expectRefused([
    ["privileged", () => a.create(pod("x", {}, { securityContext: { privileged: true } })), /violates PodSecurity/],
    ["hostPID", () => a.create(pod("x", { hostPID: true })), /violates PodSecurity/],
    ["hostNetwork", () => a.create(pod("x", { hostNetwork: true })), /violates PodSecurity/],
    ["hostPath", mounting({ hostPath: { path: "/" } }), /violates PodSecurity/],
    ["a debug container", () => a.kubectl(["debug", "plain", "--image=busybox", "--profile=sysadmin"]), /forbidden/],
    ["a node's shell", () => a.kubectl(["debug", "node/gpu1", "--image=busybox"]), /forbidden/],
    ["a volume", () => a.create(object("v1", "PersistentVolume", { spec: volume })), /forbidden/],
    [
      "Pod Security",
      () => a.kubectl(["label", "namespace/vision", "pod-security.kubernetes.io/enforce-"]),
      /forbidden/,
    ],
    ["the cluster's pods", () => a.create(pod("x"), "--namespace=kube-system"), /forbidden/],
    ["any export", mounting({ nfs: { server: "192.0.2.60", path: "/" } }), /only through a claim/],
    ["any export by CSI", mounting({ csi: { driver: "nfs.csi.k8s.io" } }), /only through a claim/],
    ["devices", marked({ annotations: { "cdi.k8s.io/x": "nvidia.com/gpu=all" } }), /hands out devices/],
    ["HAMi's accounts", () => a.kubectl(["annotate", "pod/slice", "hami.io/vgpu-node=x"]), /hands out devices/],
    ["past HAMi", marked({ labels: { "hami.io/webhook": "ignore" } }), /may not go past HAMi/],
    ["priority", () => a.create(pod("x", { priorityClassName: "system-node-critical" })), /would evict/],
  ]);
});

step("a member cannot read another team's Secrets, or raise the quota", async () => {
  await c.kubectl(["create", "secret", "generic", "theirs", "--from-literal=a=b"]);
  const inSpeech =
    (...args) =>
    () =>
      a.kubectl([...args, "--namespace=speech"]);
  const asAdmin = "--as=system:serviceaccount:gpuplane-users:user-d";
  await expectRefused([
    ["their Secret", inSpeech("get", "secret/theirs"), /Forbidden/],
    ["all Secrets", () => a.kubectl(["get", "secrets", "--all-namespaces"]), /Forbidden/],
    ["their pods", inSpeech("get", "pods"), /Forbidden/],
    ["a pod of theirs", () => a.create(pod("x"), "--namespace=speech"), /forbidden/],
    ["their token", () => a.kubectl(["create", "token", "user-c", "--namespace=gpuplane-users"]), /forbidden/],
    ["another's name", () => a.kubectl(["get", "nodes", asAdmin]), /cannot impersonate/],
    ["the quota", () => a.kubectl(["patch", "quota/gpuplane", '--patch={"spec":{"hard":null}}']), /forbidden/],
    ["no quota", () => a.kubectl(["delete", "quota/gpuplane"]), /forbidden/],
    ["the defaults", () => a.kubectl(["delete", "limitrange/gpuplane"]), /forbidden/],
    ["the isolation", () => a.kubectl(["delete", "ciliumnetworkpolicy/gpuplane"]), /forbidden/],
    ["a role", () => a.kubectl(["create", "rolebinding", "x", "--clusterrole=admin", "--user=x"]), /forbidden/],
    [
      "our label",
      () => a.create(object("v1", "ConfigMap", {}, { labels: { "gpuplane.io/applied": "1" } })),
      /stack file's/,
    ],
  ]);
  expect(await a.kubectl(["get", "quota", "--output=name"])).toBe("resourcequota/gpuplane\n");
  expect(await admin.kubectl(["get", "secret/theirs", "--namespace=speech", "--output=name"])).toBe("secret/theirs\n");
});

step("a member cannot take another team's names, and has those of their own", async () => {
  const service = object("v1", "Service", { spec: { ports: [{ port: 443 }], externalIPs: [address] } });
  await expectRefused([
    ["their host name", () => a.create(route({ hostnames: [`speech.${domain}`] })), /does not own the host name/],
    ["every host name", () => a.create(route({ hostnames: [`*.${domain}`] })), /does not own the host name/],
    ["no host name", () => a.create(route({})), /only the paths under/],
    ["gRPC with no name", () => a.create(route({}, "GRPCRoute")), /only the paths under/],
    [
      "gRPC with a rule",
      () => a.create(route({ rules: [{ matches: [{ method: { service: "a" } }] }] }, "GRPCRoute")),
      /only the paths under/,
    ],
    ["their path", () => a.create(route(under("/speech"))), /only the paths under/],
    ["a longer path", () => a.create(route(under("/visionary"))), /only the paths under/],
    ["their certificate", () => a.create(certificate({ dnsNames: [`speech.${domain}`] })), /only its own host names/],
    ["their Service's", () => a.create(certificate({ dnsNames: ["web.speech.svc"] })), /only its own host names/],
    ["the address's", () => a.create(certificate({ ipAddresses: [address] })), /only its own host names/],
    ["the address", () => a.create(service), /externalIPs/],
  ]);
  const own = [`app.vision.${domain}`, "web.vision.svc.cluster.local"];
  for (const each of [route({ hostnames: [own[0]] }), route(under("/vision/app")), certificate({ dnsNames: own })])
    await a.tryOut(each);
});

step("a name that leaves the stack file loses its access, and a team its namespace only if asked", async () => {
  await c.run(pod("bare"));
  await apply(object("v1", "ConfigMap", {}, { namespace: "vision" }));
  editStack((config) => {
    delete config.cluster.admins;
    config.teams = [{ ...config.teams[0], members: ["user-b"] }];
  });
  expect((await failingPreview()).messages).toMatch(/removes the namespace speech with its claims.*speech\/bare/);
  await c.kubectl(["delete", "pod/bare"]);
  await up();
  // An API server remembers for ten seconds that a token was good.
  for (const gone of [a, c, admin])
    await eventually("the refusal", 20, () => expect(gone.kubectl(["get", "pods"])).rejects.toThrow("Unauthorized"));
  await b.kubectl(["delete", "pod/cards", "pod/slice"]);
  expect(await names("namespaces")).not.toContain("speech");

  await restoreStackFile();
  await up();
  await eventually("the refusal", 20, () => expect(b.kubectl(["get", "pods"])).rejects.toThrow("Unauthorized"));
  expect(await names("pods,configmaps,quota,ciliumnetworkpolicies,rolebindings", "--namespace=vision")).toEqual([
    ...["plain", "kube-root-ca.crt", "x", "gpuplane", "gpuplane"],
  ]);
  expect((await exec(["gpuplane", "check", "--stack", "sandbox"])).status).toBe(0);
  await kubectl(["delete", "namespace/vision", "--wait=false"]);
});
