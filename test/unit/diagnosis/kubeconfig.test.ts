import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { parse, stringify } from "yaml";
import { adminConf, kubeconfigFiles, save } from "../../../cli/kubeconfig";
import { entriesFrom, entriesOfUser } from "../../../cli/kubeconfig/merge";
import { authority } from "../../support/authorities";
import { labSite } from "../../support/sites";

const folder = fs.mkdtempSync(join(tmpdir(), "gpuplane-kubeconfig-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const base64 = (text) => Buffer.from(text).toString("base64");
const read = (file) => fs.readFileSync(file, "utf8");
let count = 0;

function fileWith(text) {
  const file = join(folder, `config-${count++}`);
  fs.writeFileSync(file, text, { mode: 0o644 });
  return file;
}

async function credentials(ca, name = "lab", subject = "kubernetes-admin") {
  const { certificate, key } = await authority(subject, { issuer: ca, ca: false });
  const cluster = { server: "https://192.0.2.1:6443", "certificate-authority-data": base64(ca.certificate) };
  const user = { "client-certificate-data": base64(certificate), "client-key-data": base64(key) };
  return entriesFrom(stringify({ clusters: [{ name: "kubernetes", cluster }], users: [{ name: "a", user }] }), name);
}

const THEIRS = `# Mine
apiVersion: v1
kind: Config
clusters:
- name: prod # careful
  cluster: {server: "https://prod.test"}
users:
- name: me
  user: {exec: {command: login, args: ["no"]}}
contexts: null
current-context: prod
`;

let ca, ours;
beforeAll(async () => (ours = await credentials((ca = await authority("kubernetes")))));

test("a new file is private, and has our context as the current one", () => {
  const out = join(folder, "new", "config");
  save(ours, { out });
  expect(fs.statSync(out).mode & 0o777).toBe(0o600);
  expect(parse(read(out))).toMatchObject({
    kind: "Config",
    "current-context": "lab",
    contexts: [{ context: { cluster: "lab", user: "lab-admin" } }],
  });
});

test("a merge keeps entries, comments, the current context and a link; a second changes nothing", () => {
  const [file, out] = [fileWith(THEIRS), join(folder, "link")];
  fs.symlinkSync(file, out);
  expect(save(ours, { out }).isCurrent).toBe(false);
  const [first, before] = [read(file), parse(THEIRS)];
  expect(parse(first, { version: "1.1" })).toMatchObject({
    clusters: [...before.clusters, { name: "lab" }],
    users: [...before.users, { name: "lab-admin" }],
    "current-context": "prod",
  });
  expect(first).toMatch(/# Mine[^]*# careful/);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  save(ours, { out });
  expect(read(file)).toBe(first);
  save(ours, { out, use: true });
  expect(parse(read(file))["current-context"]).toBe("lab");
});

test("after a renewal the credentials change, and the user's tunnel and namespace stay", async () => {
  const out = fileWith("");
  save(ours, { out });
  const edited = parse(read(out));
  edited.clusters[0].cluster.server = "https://127.0.0.1:16443";
  edited.contexts[0].context.namespace = "team";
  fs.writeFileSync(out, JSON.stringify(edited));
  const renewed = await credentials(ca);
  save(renewed, { out });
  expect(parse(read(out))).toEqual({ ...edited, users: [{ name: "lab-admin", user: renewed.user.value }] });
});

test("entries of another cluster or user are replaced only on request", async () => {
  for (const other of [await credentials(await authority("kubernetes")), await credentials(ca, "lab", "someone")]) {
    const out = fileWith("");
    save(other, { out });
    const before = read(out);
    expect(() => save(ours, { out })).toThrow(/the user "lab-admin"[^]*--name/);
    expect(read(out)).toBe(before);
    save(ours, { out, replace: true });
    expect(parse(read(out))).toMatchObject({
      users: [{ user: ours.user.value }],
      clusters: [{ cluster: ours.cluster.value }],
    });
  }
});

test.each(["users: [token: hunter2", "hunter2", "config:\n  key: hunter2", "kind: Pod", "clusters: 3"])(
  "%j is left alone, and not quoted",
  (text) => {
    const out = fileWith(text);
    expect(() => save(ours, { out })).toThrow(/^(?![^]*hunter2).*nothing was written/);
    expect([read(out), fs.existsSync(`${out}.lock`)]).toEqual([text, false]);
  },
);

test("kubectl's lock is respected, and left in place", () => {
  const out = fileWith(THEIRS);
  fs.writeFileSync(`${out}.lock`, "");
  expect(() => save(ours, { out })).toThrow(/another program/);
  expect([read(out), fs.existsSync(`${out}.lock`)]).toEqual([THEIRS, true]);
});

test("of KUBECONFIG's files, the first that exists is written", () => {
  const [missing, first, second] = [join(folder, "missing"), fileWith(""), fileWith("")];
  expect(kubeconfigFiles(undefined, [missing, first, second].join(delimiter))).toEqual([first, second]);
  expect(kubeconfigFiles(undefined, missing)).toEqual([missing]);
});

test("the credentials come from a control plane whose API accepts them", async () => {
  const ask = async ({ name }) =>
    name === "k8s-cp1"
      ? { unreached: { found: "Off.", remedy: "" } }
      : { answers: { file: { ok: true, out: name }, api: { ok: name === "k8s-cp3" } } };
  expect(await adminConf(labSite(), ask as never)).toEqual({ text: "k8s-cp3", works: true });
});

test("a person's new token replaces their old one, and nobody else's", async () => {
  const admin = await credentials(await authority("ca"));
  const token = (sub, exp) => `a.${Buffer.from(JSON.stringify({ sub, exp })).toString("base64url")}.c`;
  const out = fileWith("");
  for (const exp of [1, 2]) save(entriesOfUser(admin, "user-a", token("user-a", exp), "vision"), { out });
  expect(parse(read(out))).toMatchObject({
    users: [{ name: "user-a@lab", user: { token: token("user-a", 2) } }],
    contexts: [{ name: "user-a@lab", context: { cluster: "lab", namespace: "vision" } }],
  });
  expect(read(out)).not.toContain("client-key");
  expect(() => save(entriesOfUser(admin, "user-a", token("other", 3)), { out })).toThrow("another cluster or user");
});
