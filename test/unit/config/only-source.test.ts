import { requireNoSecretSettings, requireOnlySource } from "../../../components/program/only-source";

const FILE = "Pulumi.lab.yaml";
const WRITTEN = { cluster: { name: "a", podCidr: "10.0.0.0/16" }, gateway: null, sshPrivateKey: { secure: "x" } };

test("the stack file's own settings pass, in any order and without their secrets", () => {
  expect(() => requireOnlySource(FILE, WRITTEN, { cluster: { podCidr: "10.0.0.0/16", name: "a" } })).not.toThrow();
});

test.each([
  [
    WRITTEN,
    { cluster: WRITTEN.cluster, versions: { kubernetes: "v1.35.2" } },
    /other values for gpuplane:versions than/,
  ],
  [WRITTEN, { cluster: { name: "b" } }, /other values for gpuplane:cluster than/],
  [undefined, { cluster: WRITTEN.cluster }, /Pulumi.lab.yaml is not beside Pulumi.yaml/],
])("settings from anywhere else are refused: %#", (written, handedOver, message) => {
  expect(() => requireOnlySource(FILE, written, handedOver)).toThrow(message);
});

test("a secret in a setting is refused, whichever file it came from", () => {
  expect(() => requireNoSecretSettings(["gpuplane:sshPrivateKey", "other:token"])).not.toThrow();
  expect(() => requireNoSecretSettings(["gpuplane:cilium"])).toThrow(/a secret in gpuplane:cilium/);
});
