import { parse } from "yaml";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost, IMPATIENT, noted, recordOf } from "../../support/bash";

const FILE = "/etc/kubernetes/pki/encryption.yaml";
const API_SERVER = "/etc/kubernetes/manifests/kube-apiserver.yaml";

const providers = (host) => parse(host.read(FILE)).resources[0].providers.flatMap(Object.keys);
const asking = (script, parameters = {}) => ({
  sources: withNeeds(`adoption/${script}`),
  revision: "adopt-1",
  parameters,
});
/** `kube` answers for three API servers, of which so many run with the key. */
const withKey = (count) =>
  `kube() { for n in 1 2 3; do if ((n <= ${count})); then echo "cp$n True [--encryption-provider-config=$ENCRYPTION]"; else echo "cp$n True []"; fi; done; }`;
const encrypt = (count) => `${withKey(count)}\n${noted("restart_api_server")}\n${IMPATIENT}\nstep_main`;

async function hostWithKey() {
  const host = new FakeHost({ [API_SERVER]: "" });
  await host.run("step_main", asking("secrets-key"));
  return host;
}

test("a new key only reads, and a second try hands out the same", async () => {
  const host = await hostWithKey();
  const first = host.read(FILE);
  expect(providers(host)).toEqual(["identity", "secretbox"]);
  expect(await host.run("step_main", asking("secrets-key"))).toContain(btoa(first));
});

test("a cluster that encrypts already keeps its own keys", async () => {
  const host = new FakeHost({ "/theirs.yaml": "their keys" });
  host.write(API_SERVER, `    - --encryption-provider-config=${host.path("/theirs.yaml")}\n`);
  expect(await host.run("step_main", asking("secrets-key"))).toContain(btoa("their keys"));
});

test("no API server encrypts before every one can read", async () => {
  const host = await hostWithKey();
  expect(await host.failure(encrypt(2), asking("encrypt", { CONTROL_PLANES: 3 }))).toContain(
    "every API server to run with the key",
  );
  expect(providers(host)).toEqual(["identity", "secretbox"]);
});

test("then it does, after one restart", async () => {
  const host = await hostWithKey();
  await host.run(encrypt(3), asking("encrypt", { CONTROL_PLANES: 3 }));
  expect([providers(host), host.calls(/restart/)]).toEqual([["secretbox", "identity"], ["restart_api_server"]]);
  await host.run(encrypt(3), asking("encrypt", { CONTROL_PLANES: 3 }));
  expect(host.calls(/restart/)).toEqual([]);
});

test("kubeadm's drop-ins go from a host that is taken over, and its owner's others stay", async () => {
  const folder = "/etc/systemd/system/kubelet.service.d";
  const files = { [`${folder}/10-kubeadm.conf`]: "ExecStart=\n", [`${folder}/30-limits.conf`]: "LimitNOFILE=9\n" };
  const [ours, theirs] = [
    new FakeHost(files),
    new FakeHost({ ...files, "/var/lib/gpuplane/records/adoption": recordOf({}) }),
  ];
  for (const host of [ours, theirs])
    await host.run("remove_foreign_drop_ins", { name: "kubelet", sources: ["host/kubelet"] });
  expect([ours, theirs].map((host) => Object.keys(files).map((path) => Boolean(host.read(path))))).toEqual([
    [true, true],
    [false, true],
  ]);
  expect(theirs.owed()).toEqual(["kubelet.reload-systemd", "kubelet.restart-kubelet"]);
});
