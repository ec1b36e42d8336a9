import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { summarize } from "../../../cli/status/summary";
import { collect } from "../../../cli/support-bundle";
import { commonFiles } from "../../../cli/support-bundle/contents";
import { CLUSTER_QUESTIONS, hostQuestions } from "../../../cli/support-bundle/questions";
import { redactor } from "../../../cli/support-bundle/redact";
import { labSite, siteWith } from "../../support/sites";
import * as c from "./cluster";

const redact = redactor([]);
const base64 = (text) => Buffer.from(text).toString("base64");

test.each([
  "kubeadm join --token abcdef.hunter2hunter2ab",
  "using abcdef.hunter2hunter2ab now",
  "--certificate-key hunter2",
  "--mirror-password=hunter2",
  "DB_PASSWORD=hunter2",
  'password: "a b hunter2"',
  '{"apiKey":"hunter2"}',
  String.raw`msg="{\"password\":\"a hunter2\"}"`,
  '{"auth": "hunter2"}',
  "      secret: hunter2",
  "    client-key-data: hunter2",
  'Authorization = ["Basic hunter2hunter2"]',
  "map[Authorization:[Bearer hunter2hunter2]]",
  "GET https://user:hunter2@mirror.test/v2",
  "GET https://user:a@hunter2@mirror.test/v2",
  "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.hunter2",
  "Env:[]EnvVar{EnvVar{Name:DSN,Value:a,hunter2,ValueFrom:nil,},}",
  "&Container{Name:a,Image:b,Command:[login hunter2],Args:[],WorkingDir:,Ports",
])("no secret is left in: %s", (line) => expect(redact(line)).not.toContain("hunter2"));

// Not a key, but as random as one. Some lines of real keys begin as a path does.
const keyLines = ["", "", "", "", "/o/", "/var/", "", "/", "+", "", "", "", ""].map((start, seed) =>
  (start + createHash("sha384").update(String(seed)).digest("base64")).slice(0, 64),
);

test("no line of a key is left, however it was cut, prefixed or encoded", () => {
  const pem = [
    "-----BEGIN PRIVATE KEY-----",
    ...keyLines,
    "c2hvcnRlciBsYXN0IGxpbmU=",
    "-----END PRIVATE KEY-----\n",
  ].join("\n");
  const lines = pem.trim().split("\n");
  const forms = [
    pem,
    JSON.stringify(pem),
    lines.slice(3).join("\n"),
    lines.slice(0, -3).join("\n"),
    lines
      .map((line) => `12:00 stdout F ${line}`)
      .slice(2)
      .join("\n"),
  ];
  const body = lines.slice(1, -1).filter((line) => line.length >= 16);
  for (const form of forms) expect(body.filter((line) => redact(form).includes(line))).toEqual([]);
  expect(redact(`data ${base64(pem)}`)).toBe("data [removed]");
});

test("a known secret goes in each of its encodings", () => {
  const secret = 'sw"ord fish';
  const text = [secret, JSON.stringify(secret), encodeURIComponent(secret), base64(secret)].join(" ");
  expect(redactor([secret])(text)).toBe('[removed] "[removed]" [removed] [removed]');
});

test.each([
  `image@sha256:${createHash("sha256").digest("hex")}`,
  "--authorization-mode=Node,RBAC",
  "--client-cert-auth=true",
  "cilium.1884a3c2f0d9e7b1",
  "open /var/lib/containerd/snapshots/overlayfs/snapshots/1234/fs/usr/share/doc/Readme",
  "--tls-private-key-file=/etc/kubernetes/pki/apiserver.key",
  'MountVolume.SetUp failed for volume "tls": secret "hubble-server-certs" not found',
  "pull access denied: authorization failed: no basic auth credentials",
  'server = "https://mirror.test:8443/repository/docker-hub/v2"',
])("what support needs stays: %s", (line) => expect(redact(line)).toBe(line));

test("a long line of a log takes no time to speak of", () => {
  const started = Date.now();
  redact(["a", "a.", "token", "A0/", "-"].map((unit) => unit.repeat(20_000)).join("\n"));
  expect(Date.now() - started).toBeLessThan(5000);
});

test("no question reads a key, a kubeconfig, a Secret's data or the audit log", () => {
  const questions = [CLUSTER_QUESTIONS, ...labSite().nodes.map(hostQuestions)].flatMap((each) => Object.values(each));
  expect(
    questions.filter((each) => /pki|\.key|admin\.conf|kubeadm-|audit|'secrets'.*'-o|'configmaps'/.test(each)),
  ).toEqual([]);
});

test("each host's answers are redacted, and a host that gives none is listed", async () => {
  const ask = async ({ name }, questions) =>
    name === "gpu-h200" && "kubelet.log" in questions
      ? { answers: { "kubelet.log": { ok: true, out: "saw hunter2-known", err: "" } } }
      : { unreached: { found: "refused hunter2-known", remedy: "" } };
  const { files, gaps, isEmpty } = await collect(labSite(), ask as never, 10, ["hunter2-known"]);
  const texts = Object.fromEntries([...files].map(([path, packed]) => [path, gunzipSync(packed).toString()]));
  expect(texts["hosts/gpu-h200/kubelet.log"]).toBe("saw [removed]");
  expect(texts["not-collected.txt"]).toContain("hosts/gpu-b300: refused [removed]");
  expect([...Object.values(texts), ...gaps].join()).not.toContain("hunter2");
  expect(isEmpty).toBe(false);
});

test("objects and the stack's settings keep their shape and lose their secrets, also where a log repeats one", () => {
  const container = {
    image: "app:1",
    command: ["login", "hunter2-command"],
    env: [
      { name: "DSN", value: "hunter2-env" },
      { name: "DB_PASSWORD", value: "hunter2-repeated" },
    ],
  };
  const annotations = { note: "hunter2-note", "kubectl.kubernetes.io/last-applied-configuration": "hunter2-copy" };
  const items = [
    {
      metadata: { name: "app", namespace: "team", annotations },
      spec: { containers: [container] },
      status: { containerStatuses: [{ state: { terminated: { message: "hunter2-last-words", exitCode: 1 } } }] },
    },
    c.object("kube-system/agent", {
      spec: { containers: [{ args: ["--debug", "--password", "hunter2-flag"], env: container.env }] },
    }),
  ];
  const answers = new Map([
    ["cluster/pods.yaml", { ok: true, out: JSON.stringify({ items }), err: "" }],
    ["cluster/events.yaml", { ok: false, out: '{"items":[{"value":"hunter2-half', err: "timed out" }],
    ["hosts/a/kubelet.log", { ok: true, out: "saw hunter2-repeated and hunter2-known", err: "" }],
  ]);
  const site = siteWith({ cilium: { values: { anything: "hunter2-values" } } });
  const { files } = commonFiles({ site, summary: summarize(c.healthy()), now: c.NOW, answers }, ["hunter2-known"]);
  expect([...files.values()].join().match(/hunter2[-\w]*/g)).toBeNull();
  expect(files.get("cluster/pods.yaml")).toMatch(/image: app:1[^]*name: DSN[^]*exitCode: 1[^]*--debug/);
  expect(files.get("cluster/events.yaml")).toContain("timed out");
});
