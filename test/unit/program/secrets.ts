import { authority } from "../../support/authorities";
import { madeRoot, type Graph } from "../../support/pulumi";
import { plainNodes, plainSite } from "../../support/shapes";
import { declare, firstUp, once } from "./declare";

const base64 = (text: string) => Buffer.from(text).toString("base64");
const everything = (graph: Graph, side: "inputs" | "shown") =>
  JSON.stringify(graph.all.map((resource) => resource[side]));

/** The text must be in use, or its absence from the state would prove nothing. */
function expectOnlySecret(graph: Graph, text: string) {
  const forms = [JSON.stringify(text).slice(1, -1), base64(text)];
  expect(forms.some((form) => everything(graph, "inputs").includes(form))).toBe(true);
  expect(forms.filter((form) => everything(graph, "shown").includes(form))).toEqual([]);
}

describe("secrets", () => {
  const secrets = {
    sshPrivateKey: "the-ssh-key",
    sshPrivateKeyPassphrase: "the-passphrase",
    sudoPassword: "the-sudo-password",
  };
  const throughSudo = once(() => {
    const nodes = plainNodes(1, 2).map((node) =>
      node.name === "w2" ? { ...node, ssh: { user: "root", port: 2222 } } : node,
    );
    return declare(
      plainSite(1, 2, { nodes, ssh: { user: "ops", bastion: { address: "jump.example", user: "hop" } } }),
      { secrets },
    );
  });

  test.each([
    ...Object.values(secrets),
    "result-of-w1-ticket",
    "result-of-kubeconfig",
    "result-of-root-ca-key",

    "result-of-intermediate-ca-key",
  ])("%s appears only inside secret values", async (text) => {
    expectOnlySecret(await throughSudo(), text);
  });

  test("the key that opens backups reaches no host", async () => {
    expect(everything(await throughSudo(), "inputs")).not.toContain("result-of-backup-key");
  });

  test("a command line holds a verb, a revision and a node, and the environment nothing", async () => {
    for (const { inputs } of (await throughSudo()).steps) {
      for (const verb of ["create", "update", "delete"].filter((each) => each in inputs)) {
        expect(inputs[verb]).toMatch(new RegExp(`^bash -s -- ${verb} (0|[a-z-]+-a{12}|[0-9a-f]{16}) (cp1|w1|w2)$`));
      }
      expect(inputs).toMatchObject({ addPreviousOutputInEnv: false, logging: "stderr" });
      expect(inputs.environment).toBeUndefined();
    }
  });

  test("the steps that hand back a secret have secret output", async () => {
    const steps = (await throughSudo()).steps.filter((step) => step.secretOutputs.includes("stdout"));
    expect(steps.map(({ id }) => id).sort()).toEqual([
      "cp1-ticket",
      "issuer-key",
      "kubeconfig",
      "w1-ticket",
      "w2-ticket",
    ]);
  });

  test("as root, every script but a join's and the timers' is readable in a diff", async () => {
    const graph = await firstUp();
    const hidden = graph.steps.filter(({ shown }) => shown.stdin === "[secret]");
    expect(hidden.map(({ id }) => id.split("-").at(-1)).sort()).toEqual([
      ...Array(3).fill("backup"),
      ...Array(5).fill("membership"),
    ]);
    expect(graph.get("gpu-h200-runtime").shown.stdin).toContain("\nSystemdCgroup = true\n");
  });

  test("no host is sent the key that opens its backups", async () => {
    expect(JSON.stringify((await firstUp()).steps.map(({ inputs }) => inputs))).not.toContain("result-of-backup-key");
  });

  test("sudo without a password keeps scripts readable", async () => {
    const { shown } = (await declare(plainSite(1, 0, { ssh: { user: "ops" } }))).get("cp1-os");
    expect(shown.stdin).toMatch(/^exec sudo -n /m);
  });

  test("a node that logs in as root is never sent the sudo password", async () => {
    const { inputs, shown } = (await throughSudo()).get("w2-os");
    expect(inputs.connection).toMatchObject({ user: "root", port: 2222 });
    expect(shown.stdin).toMatch(/^exec env -i /);
    expect(inputs.stdin).not.toContain(secrets.sudoPassword);
  });

  test("every connection pins the verified host key and goes through the bastion", async () => {
    for (const { inputs } of (await throughSudo()).steps) {
      expect(inputs.connection).toMatchObject({
        hostKey: `ssh-ed25519 key-of-${String(inputs.create).split(" ").at(-1)}`,
        privateKey: secrets.sshPrivateKey,
        proxy: { host: "jump.example", user: "hop", port: 22, privateKey: secrets.sshPrivateKey },
      });
    }
  });
});

describe("the certificate authority", () => {
  const site = plainSite(1, 0);
  const caData = (graph: Graph) => graph.get("Secret/gpuplane-intermediate-ca").inputs.data;
  const sentToCluster = (graph: Graph) =>
    JSON.stringify(graph.custom.filter(({ type }) => !type.startsWith("tls:")).map(({ inputs }) => inputs));

  test("is made here, and the cluster gets only an intermediate that is renewed early", async () => {
    const graph = await firstUp();
    expect(caData(graph)).toEqual({
      "tls.crt": base64("a signed intermediate"),
      "tls.key": base64("result-of-intermediate-ca-key"),
      "ca.crt": base64((await madeRoot).certificate),
    });
    expect(sentToCluster(graph)).not.toContain("result-of-root-ca-key");
    expect(sentToCluster(graph)).not.toContain(base64("result-of-root-ca-key"));
    expect(graph.get("LocallySignedCert/intermediate-ca").inputs.earlyRenewalHours).toBeGreaterThanOrEqual(365 * 24);
  });

  test("signs with a supplied root, however its lines end, and makes none", async () => {
    const { certificate, key } = await authority("own root");
    const crlf = (pem: string) => pem.replaceAll("\n", "\r\n");
    const graph = await declare(site, { secrets: { rootCaCertificate: crlf(certificate), rootCaKey: crlf(key) } });
    expect(graph.has("SelfSignedCert/root-ca")).toBe(false);
    expect(graph.get("LocallySignedCert/intermediate-ca").inputs).toMatchObject({
      caCertPem: certificate,
      caPrivateKeyPem: key,
    });
    expectOnlySecret(graph, key);
    expect(sentToCluster(graph)).not.toContain(base64(key));
    const wildcard = (each: Graph) => each.get("Certificate/apps-wildcard-tls").inputs.spec;
    expect(wildcard(graph)).not.toEqual(wildcard(await firstUp()));
  });

  test("hands on a supplied key without the curve that `openssl ecparam -genkey` puts before it", async () => {
    const curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
    const root = await authority("company root");
    const { certificate, key } = await authority("company intermediate", { issuer: root });
    const rootCaCertificate = root.certificate;
    const signing = await declare(site, { secrets: { rootCaCertificate, rootCaKey: curve + root.key } });
    expect(signing.get("LocallySignedCert/intermediate-ca").inputs.caPrivateKeyPem).toBe(root.key);
    const secrets = { rootCaCertificate, intermediateCaCertificate: certificate, intermediateCaKey: curve + key };
    expect(caData(await declare(site, { secrets }))["tls.key"]).toBe(base64(key));
  });

  test("installs a supplied intermediate as it is, and makes no key", async () => {
    const root = await authority("company root");
    const { certificate, key } = await authority("company intermediate", { issuer: root });
    const secrets = {
      rootCaCertificate: root.certificate,
      intermediateCaCertificate: certificate,
      intermediateCaKey: key,
    };
    const graph = await declare(site, { secrets });
    expect(graph.custom.filter(({ type }) => type.startsWith("tls:")).map(({ name }) => name)).toEqual(["backup-key"]);
    expect(caData(graph)).toEqual({
      "tls.crt": base64(certificate),
      "tls.key": base64(key),
      "ca.crt": base64(root.certificate),
    });
    expectOnlySecret(graph, key);
  });

  test("keeps the key that it took over from a live cluster", async () => {
    const graph = await declare(site, { stdout: { "issuer-key": `${base64("the-live-key")}\n` } });
    expect(caData(graph)).toMatchObject({ "tls.key": base64("the-live-key") });
    expect(graph.get("CertRequest/intermediate-ca-request").inputs.privateKeyPem).toBe("the-live-key");
    expectOnlySecret(graph, "the-live-key");
  });
});
