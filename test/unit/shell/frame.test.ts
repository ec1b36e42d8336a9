import fc from "fast-check";
import { asRoot, SUDO_REFUSED, TIMED_OUT } from "../../../hosts/ssh/as-root";
import { assignments, quote, readScript } from "../../../hosts/ssh/shell";
import { hostSteps } from "../../../hosts/steps/host";
import { stepScript } from "../../../hosts/steps/step";
import { resultOf } from "../../../hosts/steps/run";
import { FakeHost, HOST_LOCK } from "../../support/bash";
import { labSite } from "../../support/sites";

describe("text stays text", () => {
  const special = fc.constantFrom(
    ..."'\"\\$`!*?~#;&|<>(){}[] \t\r\n",
    "$(echo x)",
    "'\\''",
    "\n# comment\n",
    "\n\n",
    "é",
    "集群",
  );
  const texts = fc.sample(fc.string({ unit: fc.oneof(special, fc.string({ unit: "grapheme" })) }), {
    seed: 1,
    numRuns: 300,
  });
  const printed = (stdout: string) => stdout.split("\0").slice(0, -1);

  test("in a quoted word", async () => {
    const { stdout } = await new FakeHost().bash(`printf '%s\\0' ${texts.map(quote).join(" ")}`);
    expect(printed(stdout)).toEqual(texts);
  });

  test("in parameters and their lists", async () => {
    const scalars = Object.fromEntries(texts.map((text, index) => [`P${index}`, text]));
    const words = [...Object.keys(scalars).map((name) => `"$${name}"`), '"${LIST[@]}"', '"${#NONE[@]}"'];
    const { stdout } = await new FakeHost().bash(
      `${assignments({ ...scalars, LIST: texts, NONE: [] })}printf '%s\\0' ${words.join(" ")}`,
    );
    expect(printed(stdout)).toEqual([...texts, ...texts, "0"]);
  });

  test("in a step's files and blocks", async () => {
    const [host, content] = [new FakeHost(), texts.join("")];
    const files = [{ path: host.path("/file"), content }];
    await host.run('put_group always; put_block "$ROOT/block" "$BODY"', { files, parameters: { BODY: content } });
    expect(host.read("/file")).toBe(content);
    expect(host.read("/block")).toContain(content);
  });

  test("except for a NUL, which is refused", () => {
    expect(() => quote("a\0b")).toThrow(/NUL/);
  });
});

test("a script from a Windows checkout loses its carriage returns", () => {
  expect(readScript(new FakeHost({ "/a.sh": "one\r\ntwo\r\n" }).path("/a.sh"))).toBe("one\ntwo\n");
});

test("the lab's steps are valid bash, and do nothing before their last line", async () => {
  const site = labSite();
  for (const step of Object.values(hostSteps(site, site.nodes.at(-1)!))) {
    const cutShort = stepScript(step).replace(/.*\n$/, "");
    // With no PATH, any program that it tried to start would show in stderr.
    const outcome = await new FakeHost().bash(`PATH=/nowhere\n${cutShort}type -t main`);
    expect(outcome).toEqual({ status: 0, stdout: "function\n", stderr: "" });
  }
});

describe("becoming root", () => {
  const PASSWORD = `it's "$(echo leaked)" \\ -n`;
  const SCRIPT = 'echo "ran $* $LC_ALL ${https_proxy:-no-proxy} $PATH"\n';
  const RAN = /^ran create new-1 C no-proxy .*\/usr\/local\/bin.*\n$/;

  /** Like sudo, it reads the password line by line from stdin, and gives up after three tries. */
  function sudo(wants: string | undefined) {
    const options = "while [[ $1 == -* ]]; do case $1 in -n) ask=false ;; -p) shift ;; esac; shift; done";
    const check = `\${ask:-true} || exit 1
      for try in 1 2 3; do
        IFS= read -r typed || exit 1
        [[ $typed != ${quote(wants ?? "")} ]] || break
        echo failed-login >>"$ROOT/calls"; ((try < 3)) || exit 1
      done`;
    return new FakeHost().stub({
      sudo: `${options}\n${wants === undefined ? "" : check}\n[[ $1 == true ]] || exec "$@"`,
    });
  }

  async function elevate(host: FakeHost, user: string, sudoPassword?: string, script = SCRIPT, timeoutSeconds = 20) {
    const stdin = `export https_proxy=set-by-the-login\n${asRoot(script, { user, sudoPassword, timeoutSeconds })}`;
    const outcome = await host.bash(stdin, "create", "new-1");
    expect(host.calls(/leaked/)).toEqual([]);
    expect(outcome.stderr).toBe("");
    return outcome;
  }

  test.each([
    ["as root, without sudo", "root", undefined, undefined],
    ["through sudo without a password", "ops", undefined, undefined],
    ["through sudo with its password", "ops", PASSWORD, PASSWORD],
    ["through sudo that does not want the password given", "ops", undefined, PASSWORD],
  ])("runs the script in a clean environment %s", async (_, user, wants, given) => {
    const host = sudo(wants);
    expect(await elevate(host, user, given)).toMatchObject({ status: 0, stdout: expect.stringMatching(RAN) });
    expect(host.calls().length > 0).toBe(user !== "root");
  });

  test.each([
    ["no password", undefined, 0],
    ["a wrong password", "leaked but wrong", 1],
  ])("runs nothing with %s, and does not use up login attempts", async (_, given, failedLogins) => {
    const host = sudo(PASSWORD);
    expect(await elevate(host, "ops", given)).toMatchObject({ status: SUDO_REFUSED, stdout: "" });
    expect(host.calls(/failed-login/)).toHaveLength(failedLogins);
  });

  test("keeps the password from the root shell, and hands back the script's status", async () => {
    const { status, stdout } = await elevate(sudo(PASSWORD), "ops", PASSWORD, "set; exit 3\n");
    expect([status, stdout.includes("BASH_VERSION"), stdout.includes("leaked")]).toEqual([3, true, false]);
  });

  test("loses none of the script to a sudo that reads ahead, as sudo-rs does", async () => {
    const host = new FakeHost().stub({
      sudo: '[[ $1 != -n ]] || exit 1; shift 4; [[ $1 == true ]] || { read -r -N 8192; exec "$@"; }; read -r',
    });
    expect(await elevate(host, "ops", PASSWORD)).toMatchObject({ status: 0, stdout: expect.stringMatching(RAN) });
  });

  test("never runs the second line of a password", async () => {
    expect((await elevate(sudo("first"), "ops", "first\necho second-line")).stdout).toMatch(RAN);
  });

  test("ends a script at its time limit", async () => {
    expect((await elevate(new FakeHost(), "root", undefined, "sleep 30\n", 0.1)).status).toBe(TIMED_OUT);
  });
});

describe("a failed step", () => {
  test("stops there, and names the command with the end of its log and the journal", async () => {
    const host = new FakeHost().stub({
      kubeadm: "echo 'port in use' >&2; exit 3",
      journalctl: "echo 'kubelet says why'",
      later: "",
    });
    const { status, stdout, stderr } = await host.step(
      "explain_with journal_of kubelet; joining() { kubeadm join; }; joining; later",
    );
    expect([status, stdout, host.calls(/later/)]).toEqual([3, "", []]);
    expect(stderr).toMatch(
      /^This command failed: kubeadm join \(in joining, exit status 3\)\n.*\nport in use\n.*\nkubelet says why\n$/,
    );
  });

  test("shows why a service last exited, though it has started again since", async () => {
    const start = Array.from({ length: 40 }, (_, index) => `starting ${index}`);
    const crash = ["bad setting", "kubelet.service: Main process exited, code=exited, status=1/FAILURE"];
    const host = new FakeHost({ "/journal": [...start, ...crash, ...start].join("\n") });
    const shown = await host.stub({ journalctl: 'cat "$ROOT/journal"' }).run("journal_of kubelet");
    expect(shown.split("\n").slice(1)).toEqual([...start.slice(-2), ...crash, "...", ...start.slice(-12)]);
  });

  test.each(["false | cat", 'value=$(false; echo "on")', 'echo "$UNSET"'])(
    "is one in which this fails: %s",
    async (command) => {
      expect((await new FakeHost().step(`${command}; true`)).status).toBe(1);
    },
  );

  test("shows no parameter and no token, in its report or in the copy that is kept", async () => {
    const host = new FakeHost().stub({ kubeadm: "echo 'bad token abcdef.0123456789abcdef'; exit 1" });
    const report = await host.failure('kubeadm "$TICKET"', { parameters: { TICKET: "the-ticket" } });
    expect(report).toContain("bad token abcdef.[secret]");
    expect(report).not.toMatch(/the-ticket|0123456789abcdef/);
    expect(host.read("/var/log/gpuplane/test.first-failure.log")).toBe(report);
  });

  test("keeps the first error until a run succeeds", async () => {
    const [host, kept] = [new FakeHost(), "/var/log/gpuplane/test.first-failure.log"];
    await host.failure("fail the real cause");
    expect(await host.failure("fail manifests exist")).toMatch(
      /^manifests exist\nAn earlier try failed too.*first-failure/,
    );
    expect(host.read(kept)).toBe("the real cause\n");
    await host.run("true");
    expect(host.read(kept)).toBeUndefined();
  });

  test("says what it waited for, and what it saw last", async () => {
    const report = await new FakeHost().stub({ probe: "echo refused; exit 1" }).failure('wait_for 0 "the API" probe');
    expect(report).toMatch(/^Gave up after 0 s of waiting for the API\.\n.*\nrefused\n$/);
  });

  test("keeps its report short, and leaves no work files", async () => {
    const host = new FakeHost();
    const report = await host.failure('echo key >"$WORK/join.yaml"; printf "%070000d\\n" {1..40}; false');
    expect(report.length).toBeLessThan(8000);
    expect(host.read("/run/gpuplane/test.work/join.yaml")).toBeUndefined();
  });
});

test("a step's result is its only output, and stays out of the log", async () => {
  const host = new FakeHost();
  const outcome = await host.step("echo chatter; say progress; result <<<the-secret");
  expect(outcome).toEqual({ status: 0, stdout: expect.not.stringContaining("chatter"), stderr: "progress\n" });
  expect(resultOf(`a greeting with no line break${outcome.stdout}`)).toBe("the-secret");
  expect(host.read("/var/log/gpuplane/test.log")).toBe("chatter\nprogress\n");
});

test("a step holds the host's lock while it works, unless it changes nothing", async () => {
  expect(await new FakeHost().run(HOST_LOCK)).toBe("held");
  expect(await new FakeHost().run(HOST_LOCK, { changesHost: false })).toBe("free");
});

test.each([
  [0, 900, 2],
  [4, 900, 8],
  [30, 900, 20],
  [30, 5, 5],
  [30, -1, 0],
])("after a try of %i s, with %i s left, a wait pauses for %i s", async (taken, left, pause) => {
  expect(await new FakeHost().run(`pause_after ${taken} ${left}`)).toBe(String(pause));
});

test("a step does not see root's own kubeconfig or kuberc", async () => {
  const { stdout } = await new FakeHost().bash(asRoot('echo "$HOME"\n', { user: "root", timeoutSeconds: 20 }));
  expect(stdout).toBe("/run/gpuplane/home\n");
});
