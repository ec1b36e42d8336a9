import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import {
  eventually,
  exec,
  execOk,
  paths,
  reboot,
  restoreStackFile,
  sshOk,
  topology,
  up as sandboxUp,
} from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { curl, gatewayAccess } from "../../../sandbox/verify/gateway";
import { BUSYBOX, deletePod, get, names, onEach, pod, runPod } from "../support/cluster";
import { issue, person } from "../support/people";
import { REGISTRY, REGISTRY_PASSWORD, startRegistry } from "../support/private-registry";
import {
  editStack,
  ensureCluster,
  expectEmptyPreview,
  failingPreview,
  preview,
  TRANSCRIPT,
  up,
} from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const member = person("user-a");
const [GREETING, TOKEN] = ["Tn8greeting {{ a }}", "Rm2token <no value> {{ b }} \"'\\"];
const PRIVATE_IMAGE = `${REGISTRY.name}/team/busybox:1`;
const { address } = topology.gateway;
const MONITORING = parse(readFileSync(join(paths.project, "examples/Pulumi.monitoring.yaml"), "utf8")).config[
  "gpuplane:addons"
][0];

const setSecretAt = (path, value) => execOk(["pulumi", "config", "set", "--secret", "--path", path], { stdin: value });
const inWorkspace = (script) => member.kubectl(["exec", "ws-lab-0", "--", "sh", "-ec", script]);
const askPrometheus = async (node, path) =>
  JSON.parse(await sshOk(node, ["curl", "--silent", `http://127.0.0.1:9090/api/v1/${path}`])).data;
const firing = async (node) =>
  (await askPrometheus(node, "alerts")).alerts.flatMap(({ state, labels }) =>
    state === "firing" ? [labels.alertname] : [],
  );

let registry;

beforeAll(async () => {
  await sandboxUp(undefined, { extras: true });
  await ensureCluster();
  registry = await startRegistry();
});
afterAll(() => registry?.server.kill());

step(
  "one up brings local storage, a team's workspace with a data set, a route on the address, and Prometheus",
  async () => {
    await sshOk("gpu1", "mkdir -p /srv/sets/images && echo a cat >/srv/sets/images/one");
    editStack((config) => {
      config.storage = { local: { path: "/srv/volumes" } };
      config.teams = [{ name: "lab", members: ["user-a"], quota: { cpu: 1, memory: "1Gi" } }];
      config.workspaces = [
        {
          name: "lab",
          team: "lab",
          image: "docker.io/sandbox/debian-sshd:13",
          ...{ cpu: 1, cpuRequest: 0.01, memory: "256Mi", ephemeralStorage: "100Mi", readySeconds: 180 },
          nodeSelector: { "kubernetes.io/hostname": "gpu1" },
          mounts: [{ path: "/data", hostPath: "/srv/sets/images", readOnly: true }],
          ports: [8888],
          ssh: {
            user: "lab",
            authorizedKeys: [readFileSync(`${paths.sshPrivateKey}.pub`, "utf8")],
            address: topology.loadBalancer.stop,
          },
        },
      ];
      config.routes = [
        {
          name: "notebook",
          namespace: "lab",
          service: "app-lab-0",
          port: 8888,
          hostname: address,
          path: "/lab/notebook",
        },
      ];
      config.addons = [MONITORING];
    });
    await up();
    await issue("user-a");
    await expectEmptyPreview();
    expect(await execOk(["gpuplane", "status", "--stack", "sandbox"])).toMatch(
      /Add-ons +1 ok[^]*localStorage v0\.0\.37 +ok/,
    );
  },
);

step("the workspace reads its data set, which no pod of the team can change", async () => {
  expect(await inWorkspace("cat /data/one; touch /data/two 2>&1 || true")).toMatch(/^a cat\n.*Read-only file system/);
  const claimName = (await names("persistentvolumeclaims", "--namespace=lab")).find((name) => name !== "ws-lab");
  const writer = pod("writer", { volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] });
  await expect(member.create(writer)).rejects.toThrow("this claim is for reading");
  await expect(member.kubectl(["delete", "persistentvolumeclaim/ws-lab"])).rejects.toThrow("the stack file's");
});

step("it serves a page through the route on the bare address", async () => {
  await inWorkspace(
    "mkdir -p /tmp/www/lab/notebook; echo a page >/tmp/www/lab/notebook/index.html; httpd -p 8888 -h /tmp/www",
  );
  const { rootCaFile } = await gatewayAccess();
  const { notebook } = JSON.parse(await execOk(["pulumi", "stack", "output", "routes", "--json"]));
  expect(notebook).toBe(`https://${address}/lab/notebook`);
  expect(await eventually("the page", 60, () => curl("--cacert", rootCaFile, `${notebook}/`))).toBe("a page\n");
  await expect(curl("--cacert", rootCaFile, `https://${address}/other`)).rejects.toThrow("404");
});

step("its file survives a restart and a reboot, in a folder that the host's users cannot enter", async () => {
  const login = [
    "ssh",
    "-F",
    "/dev/null",
    "-i",
    paths.sshPrivateKey,
    "-oBatchMode=yes",
    "-oConnectTimeout=5",
    "-oIdentityAgent=none",
  ];
  const unknownHost = ["-oUserKnownHostsFile=/dev/null", "-oStrictHostKeyChecking=no"];
  const overSsh = (command) =>
    eventually("the login", 240, () =>
      execOk([...login, ...unknownHost, `lab@${topology.loadBalancer.stop}`, command]),
    );
  await overSsh("echo kept >/workspace/file; touch /tmp/first-pod");
  await member.kubectl(["delete", "pod/ws-lab-0"]);
  expect(await overSsh("cat /workspace/file; ls /tmp; touch /tmp/second-pod")).toBe("kept\n");
  await reboot("gpu1");
  expect(await overSsh("cat /workspace/file /data/one; ls /tmp")).toBe("kept\na cat\n");
  expect(await sshOk("gpu1", "cd /srv/volumes/lab/ws-lab; stat -c %a .; cat pvc-*/file")).toBe("700\nkept\n");
});

step("a private registry's wrong CA and wrong password are refused at preview", async () => {
  editStack((config) => (config.registries = [REGISTRY]));
  await setSecretAt("registries[0].password", "wrong");
  expect((await failingPreview()).messages).toMatch(/refused \[registry-access\].*certificate of registry\.test/);
  editStack((config) => (config.registries[0].caCertificate = registry.caCertificate));
  expect((await failingPreview()).messages).toMatch(/refused \[registry-access\].*does not accept the password/);
  await setSecretAt("registries[0].password", REGISTRY_PASSWORD);
});

step("an add-on's image is found by rendering its chart", async () => {
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "token" },
    stringData: { open: "<no value> {{ c }}" },
  };
  const hello = (values) => ({ name: "hello", version: "0.1.0", values, manifests: [secret] });
  editStack((config) => (config.addons = [MONITORING, hello({ image: "sandbox/absent:1" })]));
  expect((await failingPreview()).messages).toMatch(/refused \[mirror-image\].*docker\.io\/sandbox\/absent:1/);
  expect(await execOk(["gpuplane", "artifacts", "--stack", "sandbox"])).toContain("docker.io/sandbox/absent:1");
  editStack((config) => (config.addons[1].values = {}));
  await setSecretAt("addons[1].values.message", GREETING);
  await setSecretAt("addons[1].manifests[0].stringData.token", TOKEN);
});

step("a pod pulls from the registry, and the add-on gets its secrets", async () => {
  await up();
  // The node's own settings, which only pull, with the right to push.
  const pushing = `sed 's/"pull"/"push"/' /etc/containerd/certs.d/${REGISTRY.name}/hosts.toml`;
  await sshOk(
    "cp1",
    `set -e; hosts=$(mktemp -d); trap 'rm -r "$hosts"' EXIT; mkdir "$hosts/_default"; ${pushing} >"$hosts/_default/hosts.toml"
     crictl pull ${BUSYBOX}; ctr --namespace k8s.io images push --local --hosts-dir "$hosts" ${PRIVATE_IMAGE} ${BUSYBOX}`,
  );
  await runPod(pod("private", { nodeName: "gpu2" }, { image: PRIVATE_IMAGE, imagePullPolicy: "Always" }));
  expect(registry.server.output()).toMatch(/192\.0\.2\.3 .*\/v2\/team\/busybox\/manifests\/1 [^"]*" 200/);
  await deletePod("private");
  expect(await kubectl(["exec", "--namespace=hello", "deployment/hello", "--", "cat", "/tmp/index.html"])).toBe(
    `${GREETING}\n`,
  );
  const { data } = await get("secret/token", "--namespace=hello");
  expect([atob(data.token), atob(data.open)]).toEqual([TOKEN, "<no value> {{ c }}"]);
  expect((await exec(["gpuplane", "check", "--stack", "sandbox"])).stdout).not.toContain("registry-access");
  await expectEmptyPreview();
});

step(
  "a new secret reaches the add-on, and none is in the state, the output or a file that others can read",
  async () => {
    await setSecretAt("addons[1].manifests[0].stringData.token", `${TOKEN}2`);
    expect((await preview()).messages).toMatch(/addons\[hello\]\.manifests.*\(hidden\) -> \(hidden\)/);
    await up();
    expect(atob((await get("secret/token", "--namespace=hello")).data.token)).toBe(`${TOKEN}2`);
    const login = btoa(`${REGISTRY.username}:${REGISTRY_PASSWORD}`);
    const places = [TRANSCRIPT, paths.checkpoint, paths.stackFile].map((file) => readFileSync(file, "utf8")).join("");
    const settings = atob((await get("secret/gpuplane-settings", "--namespace=kube-system")).data.settings);
    expect(
      ["Tn8greeting", "Rm2token", "Hq4private", login].filter((each) => (places + settings).includes(each)),
    ).toEqual([]);
    const holders = `grep -rlsF -e '${login}' -e Hq4private /etc /var/lib/gpuplane /var/log /run/gpuplane /tmp | xargs stat -c '%a %n'`;
    expect(new Set(Object.values(await onEach(holders)))).toEqual(
      new Set([`600 /etc/containerd/certs.d/${REGISTRY.name}/hosts.toml`]),
    );
  },
);

step("Prometheus scrapes the control plane, the cards and the backups, and has no alert", async () => {
  const value = async (query) =>
    (await askPrometheus("cp1", `query?query=${encodeURIComponent(query)}`)).result[0]?.value[1];
  await eventually("every target", 120, async () => {
    const targets = (await askPrometheus("cp1", "targets?state=active")).activeTargets;
    expect(targets.map(({ labels, health }) => `${labels.job} ${health}`).sort()).toEqual(
      ["apiserver", "backups", "controllers", "controllers", "dcgm", "dcgm", "etcd"].map((job) => `${job} up`),
    );
    expect(await value("count(DCGM_FI_DEV_GPU_TEMP)")).toBe("16");
    expect((await askPrometheus("cp1", "alerts")).alerts).toEqual([]);
  });
  expect(Number(await value("time() - gpuplane_backup_timestamp_seconds"))).toBeLessThan(7 * 3600);
  expect(
    await value('count(apiserver_client_certificate_expiration_seconds_bucket{job="apiserver",le="604800"})'),
  ).toBe("1");
});

step("it fires the alert when an etcd member is stopped, on that node and on the others", async () => {
  await sshOk("cp3", "mv /etc/kubernetes/manifests/etcd.yaml /root/");
  await eventually("the alert", 240, async () =>
    expect([await firing("cp1"), await firing("cp3")]).toEqual([["EtcdMemberDown"], ["EtcdMemberDown"]]),
  ).finally(() => sshOk("cp3", "mv /root/etcd.yaml /etc/kubernetes/manifests/"));
  await eventually("the alert to end", 240, async () => expect(await firing("cp1")).toEqual([]));
  await eventually("the cluster to be whole", 240, () => execOk(["gpuplane", "status", "--stack", "sandbox"]));
});

step("everything goes again, but for the files", async () => {
  await restoreStackFile();
  const undo = editStack((config) => (config.cluster.endSessions = ["lab"]));
  await up().finally(undo);
  expect(await names("persistentvolumeclaims", "--namespace=lab")).toEqual(["ws-lab"]);
  expect([
    ...(await names("daemonsets", "--namespace=monitoring")),
    ...(await names("secrets", "--namespace=hello")),
  ]).toEqual([]);
  expect(
    await sshOk(
      "gpu1",
      "cat /srv/volumes/lab/ws-lab/*/file /srv/sets/images/one; ls /etc/containerd/certs.d/registry.test*",
    ),
  ).toBe("kept\na cat\n");
  await kubectl(["delete", "namespaces", "lab", "hello", "monitoring"]);
  await kubectl(["delete", "persistentvolumes", "--all"]);
  await kubectl(["delete", "crd/greetings.hello.test"]);
});
