import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AgentProtocol, type ParsedKey, utils } from "ssh2";
import type { Secrets } from "../../../config/secrets";
import type { Site, SiteNode, SshEndpoint } from "../../../config/site";
import { passphraseOf } from "../../../hosts/ssh/credentials";
import { offlineAccess, rememberHostKeys } from "../../../hosts/ssh/access";
import { judgeAlgorithm } from "../../../hosts/ssh/host-keys";
import { runAsRoot, type RunResult } from "../../../hosts/ssh/session";
import { labSite } from "../../support/sites";
import { ed25519, type Options, rsa, startServer } from "./server";

const LAB = labSite();
const [HOST, OTHER, CLIENT, RSA] = [ed25519(), ed25519(), ed25519(), rsa()];
const KEY = { sshPrivateKey: CLIENT.private };

let folder: string;
let knownHosts: string;
let cleanUps: (() => unknown)[];

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "ssh-"));
  knownHosts = join(folder, "known_hosts");
  cleanUps = [];
  jest.replaceProperty(process, "env", { PATH: process.env.PATH });
});
afterEach(async () => {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  jest.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

async function host(options: Partial<Options> = {}, endpoint: Partial<SshEndpoint> = {}) {
  const server = await startServer({ hostKeys: [HOST], authorized: [CLIENT], ...options });
  cleanUps.push(server.close);
  const ssh = { address: "127.0.0.1", port: server.port, user: "root", hostKey: HOST.public, ...endpoint };
  const node: SiteNode = { ...LAB.nodes[0]!, name: "cp1", ssh };
  return { ...server, node, name: `[127.0.0.1]:${server.port}` };
}

function siteOf(node: SiteNode, ssh: Partial<Site["ssh"]> = {}): Site {
  return { ...LAB, nodes: [node], ssh: { acceptNewHostKeys: false, knownHostsFile: knownHosts, ...ssh } };
}

function summary(result: RunResult) {
  return result.ok ? result.stdout : `${result.finding.id}: ${result.finding.found} ${result.finding.remedy}`;
}

async function run(node: SiteNode, secrets: Secrets = KEY, script = "echo hello", ssh: Partial<Site["ssh"]> = {}) {
  return summary(await runAsRoot(siteOf(node, ssh), node, secrets, script, 10));
}

describe("the script", () => {
  test("travels on stdin behind a command line that any login shell takes", async () => {
    const { node, seen } = await host();
    expect(await run(node)).toBe("hello\n");
    expect(seen.commands).toEqual(["bash -s --"]);
  });

  test("gets the C locale, /usr/local/bin and no proxy, whatever the login has", async () => {
    const { node } = await host();
    expect(await run(node, KEY, 'echo "$LC_ALL ${LANG-none} ${https_proxy-none} $PATH"')).toMatch(
      /^C none none .*\/usr\/local\/bin/,
    );
  });

  test("has its output parted from start-up noise that ends mid-line", async () => {
    const { node } = await host({ startUp: "printf 'machine\\tcpus\\t1\\nWelcome'; echo noise >&2" });
    expect(await run(node)).toBe("hello\n");
  });

  test("that fails shows its errors and never its output", async () => {
    const result = await run((await host()).node, KEY, "echo kubeconfig; echo disk full >&2; exit 3");
    expect(result).toMatch(/^ssh-script: .*status 3.*disk full/);
    expect(result).not.toContain("kubeconfig");
  });

  test("that hangs is ended", async () => {
    const { node } = await host();
    expect(summary(await runAsRoot(siteOf(node), node, KEY, "sleep 60", 1))).toMatch(/^ssh-timeout: .*1 s/);
  });

  test.each([
    [{ path: "/nonexistent" }, /^ssh-shell: .*cannot find bash/],
    [{ startUp: "echo This account is currently not available.; exit 1" }, /^ssh-shell: .*currently not available/],
    [{ startUp: "cat >/dev/null" }, /^ssh-shell: .*before the script began/],
    [{ hangUpOnCommand: true }, /^ssh-unreachable: .*lost/],
  ])("that never starts is a finding: %j", async (options, finding) => {
    expect(await run((await host(options)).node)).toMatch(finding);
  });
});

describe("connecting", () => {
  test("a closed port is unreachable", async () => {
    const { node, close } = await host();
    await close();
    expect(await run(node)).toMatch(/^ssh-unreachable: .*ECONNREFUSED/);
  });

  test("a connection dropped before the handshake is tried again", async () => {
    expect(await run((await host({ drop: 1 })).node)).toBe("hello\n");
  });

  test("hosts behind a bastion share one login to it, and both keys are verified", async () => {
    const bastion = await host({ hostKeys: [OTHER] }, { hostKey: OTHER.public });
    const { node } = await host();
    const site = siteOf(node, { bastion: bastion.node.ssh });
    const results = await Promise.all([1, 2, 3, 4].map(() => runAsRoot(site, node, KEY, "true", 10)));
    expect(results).toEqual(
      Array(4).fill({
        ok: true,
        stdout: "",
        sentAt: expect.any(Number),
        access: { target: node.ssh, bastion: bastion.node.ssh },
      }),
    );
    expect(bastion.seen.logins).toBe(1);
  });

  test("the finding says whether the bastion or the host behind it failed", async () => {
    const bastion = (await host()).node.ssh;
    const { node, close } = await host();
    expect(await run(node, KEY, "", { bastion: { ...bastion, hostKey: OTHER.public } })).toMatch(
      /^ssh-host-key: the bastion/i,
    );
    await close();
    expect(await run(node, KEY, "", { bastion })).toMatch(/^ssh-unreachable: The bastion .* opened no connection/);
  });
});

describe("logging in", () => {
  const locked = ed25519({ passphrase: "open sesame", cipher: "aes256-ctr", rounds: 1 });

  test("a key's passphrase is used", async () => {
    const { node } = await host({ authorized: [locked] });
    expect(await run(node, { sshPrivateKey: locked.private, sshPrivateKeyPassphrase: "open sesame" })).toBe("hello\n");
  });

  test("a passphrase goes to the provider only with a key that has one", () => {
    const given = [locked, CLIENT].map((key) =>
      passphraseOf({ sshPrivateKey: key.private, sshPrivateKeyPassphrase: "x" }),
    );
    expect(given).toEqual(["x", undefined]);
  });

  test.each([
    ["no credentials", {}, /nothing to log in with/],
    ["a key that is not authorised", { sshPrivateKey: OTHER.private }, /did not let root in/],
    ["no passphrase", { sshPrivateKey: locked.private }, /Passphrase is not set/],
    ["a wrong passphrase", { sshPrivateKey: locked.private, sshPrivateKeyPassphrase: "x" }, /Passphrase is wrong/],
    [
      "a cipher that the provider lacks",
      {
        sshPrivateKey: ed25519({ passphrase: "x", cipher: "aes256-gcm@openssh.com", rounds: 1 }).private,
        sshPrivateKeyPassphrase: "x",
      },
      /aes256-gcm@openssh.com, which/,
    ],
    ["a public key", { sshPrivateKey: CLIENT.public }, /holds a public key/],
    ["a path", { sshPrivateKey: "~/.ssh/id_ed25519" }, /not its path/],
  ])("%s is named", async (_, secrets, cause) => {
    const result = await run((await host()).node, secrets);
    expect([result.split(":")[0], result]).toEqual(["ssh-login", expect.stringMatching(cause)]);
  });

  test("ssh-agent serves when there is no key, and a stale socket is refused even with one", async () => {
    const { node } = await host();
    process.env.SSH_AUTH_SOCK = join(folder, "agent");
    expect(await run(node)).toMatch(/^ssh-login: No ssh-agent answers/);

    const key = utils.parseKey(CLIENT.private) as ParsedKey;
    const agent = createServer((socket) => {
      const protocol = new AgentProtocol(false);
      protocol.on("identities", (request) => protocol.getIdentitiesReply(request, [key]));
      protocol.on("sign", (request, _, data) => protocol.signReply(request, key.sign(data)));
      socket
        .on("error", () => undefined)
        .pipe(protocol)
        .pipe(socket);
    });
    await once(agent.listen(process.env.SSH_AUTH_SOCK), "listening");
    cleanUps.push(() => agent.close());
    expect(await run(node, {})).toBe("hello\n");
  });
});

describe("host keys", () => {
  const unpinned = (options: Partial<Options> = {}) => host(options, { hostKey: undefined });

  test("an unknown key is refused before any login, with the line to record", async () => {
    const { node, seen } = await unpinned();
    expect(await run(node)).toContain(`hostKey: "${HOST.public}"`);
    expect(seen.logins).toBe(0);
  });

  test("known_hosts is searched by address and by node name", async () => {
    const { node, name, port } = await unpinned();
    for (const entry of [name, `[cp1]:${port}`]) {
      writeFileSync(knownHosts, `${entry} ${HOST.public}\n`);
      expect(await run(node)).toBe("hello\n");
    }
  });

  test("a changed key is refused even when new ones are accepted, also if it is of another type", async () => {
    const { node, name } = await unpinned();
    for (const old of [OTHER, RSA]) {
      writeFileSync(knownHosts, `${name} ${old.public}\n`);
      expect(await run(node, KEY, "", { acceptNewHostKeys: true })).toMatch(/^ssh-host-key: .*changed: .*line 1/);
    }
  });

  test("the stack file's key overrules known_hosts, but not a revocation", async () => {
    const wrong = await host({}, { hostKey: OTHER.public });
    writeFileSync(knownHosts, `* ${HOST.public}\n`);
    expect(await run(wrong.node)).toMatch(/changed: hostKey in the stack file/);
    writeFileSync(knownHosts, `@revoked * ${HOST.public}\n`);
    expect(await run((await host()).node)).toMatch(/^ssh-host-key: .*revoked/);
  });

  test("of several known keys, ed25519 is pinned, with or without a connection", async () => {
    const { node, name } = await unpinned({ hostKeys: [RSA, HOST] });
    writeFileSync(knownHosts, `${name} ${RSA.public}\n${name} ${HOST.public}\n`);
    const access = { target: { ...node.ssh, hostKey: HOST.public } };
    expect(await runAsRoot(siteOf(node), node, KEY, "", 10)).toMatchObject({ access });
    expect(offlineAccess(siteOf(node), node)).toEqual(access);
  });

  test("an RSA key alone serves only where the steps could verify it too", async () => {
    const pinned = { hostKey: RSA.public };
    expect(await run((await host({ hostKeys: [HOST, RSA] }, pinned)).node)).toBe("hello\n");
    // ssh2's server cannot switch SHA-1 off.
    expect(judgeAlgorithm("rsa-sha2-512", "cp1")?.toFinding("cp1").remedy).toContain("ed25519");
  });

  test("a new key is accepted on request, and written down once, only when asked", async () => {
    const { node, name } = await unpinned();
    const site = siteOf(node, { acceptNewHostKeys: true });
    writeFileSync(knownHosts, "# no newline");
    const result = await runAsRoot(site, node, KEY, "", 10);
    if (!result.ok) throw new Error(summary(result));
    expect(offlineAccess(site, node).target.hostKey).toBeUndefined();
    rememberHostKeys(site, [result.access]);
    rememberHostKeys(site, [result.access]);
    expect(readFileSync(knownHosts, "utf8")).toBe(`# no newline\n${name} ${HOST.public}\n`);
  });
});

describe("sudo", () => {
  const PASSWORD = `it's "$ecret"`;
  // Prompts in Chinese, and like sudo-rs passes on nothing of the environment.
  const ASKS = `
    [[ $1 == -n ]] && { echo 'sudo: 需要密码' >&2; exit 1; }
    printf '[sudo] 密码：' >&2; IFS= read -r given
    [[ $given == "$(<"$0.password")" ]] || { echo "对不起 $given" >&2; exit 1; }
    shift 4; exec env -i PATH=/usr/bin:/bin "$@"`;

  async function sudo(body: string | undefined, sudoPassword?: string) {
    if (body) writeFileSync(join(folder, "sudo"), `#!/bin/bash\n${body}\n`, { mode: 0o755 });
    writeFileSync(join(folder, "sudo.password"), PASSWORD);
    symlinkSync("/bin/bash", join(folder, "bash"));
    const { node } = await host({ path: body ? `${folder}:${process.env.PATH}` : folder }, { user: "ops" });
    return run(node, { ...KEY, ...(sudoPassword && { sudoPassword }) }, 'echo "$PATH"');
  }

  test("takes the password in any language, and its short PATH is replaced", async () => {
    expect(await sudo(ASKS, PASSWORD)).toMatch(/^\/usr\/local\/sbin:\/usr\/local\/bin:/);
  });

  test("a wrong password is named and never shown, even if the host echoes it", async () => {
    const result = await sudo(ASKS, "hunter2");
    expect(result).toMatch(/^ssh-sudo: sudo did not accept sudoPassword/);
    expect(result).not.toContain("hunter2");
  });

  test.each([
    ["a missing password", ASKS, /^ssh-sudo: .*sudoPassword is not set/],
    ["requiretty", "echo 'sudo: sorry, you must have a tty to run sudo' >&2; exit 1", /^ssh-sudo: .*!requiretty/],
    ["no rights", "echo 'ops is not in the sudoers file.' >&2; exit 1", /^ssh-sudo: sudo does not let ops/],
    ["no sudo", undefined, /^ssh-sudo: sudo is not installed/],
  ])("%s is named", async (_, body, finding) => expect(await sudo(body)).toMatch(finding));
});
