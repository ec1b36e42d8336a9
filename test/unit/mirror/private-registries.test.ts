import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:https";
import { parse } from "smol-toml";
import { redactor } from "../../../cli/support-bundle/redact";
import { secureKey } from "../../../config/secure-values";
import { parseStackFile } from "../../../config/stack-file";
import { runtimeStep } from "../../../hosts/steps/programs";
import { secretParametersOf, withNeeds } from "../../../hosts/steps/step";
import { sha256 } from "../../../lib/digest";
import { checkPrivateRegistry } from "../../../mirror/checks/private-registries";
import { FakeHost } from "../../support/bash";
import { rawWith, siteWith } from "../../support/sites";
import { only } from "../cluster-checks/check";
import { problemsOf, problemsWith } from "../config/problems";
import { certificates } from "./nexus";

const password = { secure: "v1:a" };
const REGISTRY = { name: "registry.test:5000", address: "192.168.222.61", username: "robot$a", password };
const SECRETS = { [secureKey(password)]: "p'a\"s s", mirrorPassword: "the mirror's" };
const LOGIN = `Basic ${btoa("robot$a:p'a\"s s")}`;
const listing = (more = {}) => ({ registries: [{ ...REGISTRY, ...more }] });

test.each([
  [{ password: null }, /password: missing: .*registries\[0\]\.password/],
  [{ username: null }, /username: missing/],
  [{ address: null }, /address: missing: .*nothing resolves registry\.test/],
  [{ name: "nvcr.io" }, /come through the mirror/],
  [{ name: "https://registry.test" }, /write a registry's name/],
])("%j is refused", (more, message) => {
  expect(problemsWith(listing(more))).toEqual(only(message));
});

test.each(["hunter2", "0755123", "[hunter2]"])("the password %s in the clear is refused, and not shown", (text) => {
  const file = JSON.stringify({ config: rawWith(listing({ password: "HERE" })) }).replace('"HERE"', text);
  const problems = problemsOf(() => parseStackFile(Buffer.from(file), "file"));
  expect(problems).toEqual(only(/password: .*must be encrypted/));
  expect(problems.join()).not.toMatch(/hunter2|755123/);
});

describe("on a host", () => {
  const site = siteWith(listing());
  const step = runtimeStep(site, site.nodes[0]!);
  const path = `/etc/containerd/certs.d/${REGISTRY.name}/hosts.toml`;
  const put = (host, secrets, then = 'echo "${NOTES[script]:-}"') =>
    host.run(`begin_record; put_private_registries >&2; ${then}`, {
      sources: withNeeds("lib/mirror"),
      parameters: {
        REGISTRY_LOGINS: step.parameters.REGISTRY_LOGINS.map((line) => host.path("") + line),
        ...secretParametersOf(step, secrets),
      },
      files: step.files!.map((file) => ({ ...file, path: host.path("") + file.path })),
    });

  test("its password is in one file, which root alone reads", async () => {
    const host = new FakeHost();
    await put(host, SECRETS);
    expect(statSync(host.path(path)).mode & 0o777).toBe(0o600);
    expect(parse(host.read(path)!)).toMatchObject({
      server: "https://registry.test:5000",
      header: { authorization: LOGIN },
    });
  });

  test("a support bundle has the file's record, but no digest to guess the password against", async () => {
    const host = new FakeHost();
    const record = await put(host, SECRETS, 'write_record; cat "$(record_path)"');
    const digest = sha256(host.read(path)!);
    expect(record).toContain(digest);
    expect(redactor([])(record)).toBe(record.replace(digest, "[removed]"));
  });

  test("a step without the password leaves itself to the next run", async () => {
    expect(await put(new FakeHost(), {})).toBe("incomplete");
  });
});

describe("the check", () => {
  async function checked(challenge, secrets = SECRETS) {
    const { certificate: cert, key, caCertificate } = await certificates;
    const seen = new Set();
    const server = createServer({ cert, key }, ({ headers }, response) => {
      seen.add(headers.authorization);
      response.writeHead(headers.authorization === LOGIN ? 404 : 401, { "www-authenticate": challenge }).end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const registry = { ...REGISTRY, name: `mirror.test:${server.address().port}`, address: "127.0.0.1", caCertificate };
    const findings = await checkPrivateRegistry({ ...siteWith({}), registries: [registry] }, registry, [], secrets);
    server.close().closeAllConnections();
    return { said: findings.map(({ severity, found }) => `${severity} ${found}`), seen: [...seen].filter(Boolean) };
  }

  test("sends the registry its own password, and no other", async () => {
    expect(await checked('Basic realm="a"')).toEqual({ said: [], seen: [LOGIN] });
  });

  test("refuses a wrong password", async () => {
    const { said } = await checked('Basic realm="a"', { [secureKey(password)]: "wrong" });
    expect(said).toEqual(only(/^refuse .*does not accept the password of robot\$a/));
  });

  test("refuses a token realm on another host, before the password has left", async () => {
    expect(await checked('Bearer realm="https://127.0.0.1:1/token"')).toEqual({
      said: only(/^refuse .*names the token realm https:\/\/127\.0\.0\.1:1/),
      seen: [],
    });
  });
});
