import { statSync } from "node:fs";
import { parse } from "yaml";
import { withNeeds } from "../../../hosts/steps/step";
import { parseInstallation } from "../../../hosts/survey/installation";
import { FakeHost } from "../../support/bash";

const FILE = "/etc/kubernetes/pki/encryption.yaml";
const API_SERVER = "/etc/kubernetes/manifests/kube-apiserver.yaml";
const OPTIONS = { sources: withNeeds("survey/cluster") };

const providers = (host: FakeHost) => parse(host.read(FILE)!).resources[0].providers;
const surveyed = async (host: FakeHost) =>
  parseInstallation(await host.run("fact membership member; survey_control_plane", OPTIONS)).encryptionKey;

async function bootstrapNode() {
  const host = new FakeHost();
  const said = await host.run("make_encryption_key", OPTIONS);
  return { host, said, key: providers(host)[0].secretbox.keys[0].secret as string };
}

test("each cluster makes its own key of 32 bytes, which only root can read and no output shows", async () => {
  const [{ host, said, key }, other] = await Promise.all([bootstrapNode(), bootstrapNode()]);
  expect(Buffer.from(key, "base64")).toHaveLength(32);
  expect(key).not.toBe(other.key);
  expect(statSync(host.path(FILE)).mode & 0o777).toBe(0o600);
  expect([said, await surveyed(host)]).toEqual(["", expect.stringMatching(/^[0-9a-f]{64}$/)]);
});

test("a control plane that joins gets the same file, and does not join without one", async () => {
  const [{ host }, joiner] = [await bootstrapNode(), new FakeHost()];
  expect(await joiner.failure("receive_encryption_key ''", OPTIONS)).toMatch(/holds no encryption key/);
  await joiner.run(`receive_encryption_key ${Buffer.from(host.read(FILE)!).toString("base64")}`, OPTIONS);
  expect(joiner.read(FILE)).toBe(host.read(FILE));
});

test("a key is never replaced, and a cluster without one is given none behind the other API servers' backs", async () => {
  const [{ host, key }, without] = [await bootstrapNode(), new FakeHost()];
  for (const each of [host, without]) await each.run("require_encryption_file", OPTIONS);
  expect(host.read(FILE)).toContain(key);
  expect([providers(without), await surveyed(without)]).toEqual([[{ identity: {} }], undefined]);
});

test("a key that the API server names and the host lacks is reported, and nothing is put in its place", async () => {
  const host = new FakeHost({ [API_SERVER]: "- --encryption-provider-config=x\n" });
  expect(await surveyed(host)).toBe("missing");
  const onHost = `grep() { command grep "\${@/#\\/etc/$ROOT/etc}"; }`;
  expect(await host.failure(`${onHost}\nrequire_encryption_file`, OPTIONS)).toMatch(/is missing.*Copy it/);
  expect(host.read(FILE)).toBeUndefined();
});
