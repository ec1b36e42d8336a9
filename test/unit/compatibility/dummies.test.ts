import { generateKeyPairSync } from "node:crypto";
import { secretsIn, stackFileWithDummies, stateWithDummies } from "../../compatibility/capture/dummies";

const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) as string;
const TOKEN = "abcdef.0123456789abcdef";
const base64 = (text: string) => Buffer.from(text).toString("base64");
const secret = (value: unknown) => ({ plaintext: JSON.stringify(value) });
const kubeconfig = (credential: string) =>
  `server: https://192.0.2.100:6443\nkind: Config\nusers:\n- name: admin\n  user:\n    ${credential}\n`;

function scrubbed(outputs: Record<string, unknown>) {
  const resources = [{ urn: "a", type: "b", outputs, sourcePosition: "/home/a.ts" }];
  return stateWithDummies({ deployment: { resources } }).deployment.resources[0];
}

test("every secret becomes a dummy, the same one wherever it stands", () => {
  const outputs = { connection: secret({ host: "192.0.2.10", privateKey: KEY }), key: secret(KEY), open: "text" };
  expect(scrubbed({ ...outputs, unforeseen: secret({ host: ["hunter2"] }) })).toEqual({
    urn: "a",
    type: "b",
    outputs: {
      connection: secret({ host: "192.0.2.10", privateKey: "DUMMY0000000" }),
      key: secret("DUMMY0000000"),
      open: "text",
      unforeseen: secret({ host: ["DUMMY0000001"] }),
    },
  });
});

test("a kubeconfig keeps its server and loses its key", () => {
  const { outputs } = scrubbed({ stdout: secret(kubeconfig(`client-key-data: ${base64(KEY)}`)) });
  expect(outputs).toEqual({ stdout: secret(kubeconfig("token: DUMMY")) });
});

test("a stack file loses its salt and its secrets", () => {
  const file = "encryptionsalt: v1:salt\nconfig:\n  gpuplane:sshPrivateKey:\n    secure: v1:cipher\n";
  expect(stackFileWithDummies(file)).toBe("config:\n  gpuplane:sshPrivateKey: DUMMY\n");
});

test.each([
  ["a private key", KEY],
  ["a private key", kubeconfig(`client-key-data: ${base64(KEY)}`)],
  ["a join token", `token: ${TOKEN}`],
  ["the key that encrypts Secrets", base64(`keys:\n  - secret: "${base64("k".repeat(32))}"`)],
])("%s that was never marked secret is found", (kind, text) => {
  expect(secretsIn(JSON.stringify({ text }))).toEqual([kind]);
});
