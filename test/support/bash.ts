import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { quote } from "../../hosts/ssh/shell";
import { shellSource, stepScript, type Step } from "../../hosts/steps/step";

/** The only real programs that a script finds. Whatever can change a system is missing until a test stubs it. */
const TOOLS =
  `awk base64 bash cat chmod chown cmp cp curl cut env flock grep gzip head install ln mkdir mv readlink rm sed
  sha256sum sort stat tail timeout touch tr uname`.split(/\s+/);
const PATH_FUNCTIONS = ["sysctl_path", "debian_ca_path", "rhel_ca_path", "debian_chrony_config", "rhel_chrony_config"];
const LIBRARIES = ["lib/observe", "lib/record", "lib/trial", "lib/files", "lib/services"];
const LAST_LINE = /^run_step .*\n$(?![^])/m;

const base = fs.mkdtempSync(join(tmpdir(), "gpuplane-shell-"));
const tools = join(base, "tools");
fs.chmodSync(base, 0o755);
fs.mkdirSync(tools, { mode: 0o755 });
for (const tool of TOOLS) {
  const path = process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, tool))
    .find((each) => fs.existsSync(each));
  if (path) fs.symlinkSync(path, join(tools, tool));
}
afterAll(() => fs.rmSync(base, { recursive: true }));

const BASH = join(tools, "bash");
const NOBODY = { uid: 65534, gid: 65534 };
/** Under root the scripts run as nobody, so that even a mistake cannot change this machine. */
const user = process.getuid?.() === 0 && spawnSync(BASH, ["--version"], NOBODY).status === 0 ? NOBODY : undefined;

/** Moves every path that the sources keep in a variable or a function into the host's folder. */
function relocation(sources: readonly string[]) {
  const source = shellSource(["lib/run", ...sources]);
  const variables = [...source.matchAll(/^([A-Z_]+)=(?:\/|\$STATE_DIR)/gm)].map(([, name]) => `${name}=$ROOT$${name}`);
  const functions = PATH_FUNCTIONS.filter((name) => source.includes(`${name}()`)).map(
    (name) => `eval "real_$(declare -f ${name})"; ${name}() { echo "$ROOT$(real_${name} "$@")"; }`,
  );
  return [...variables, ...functions].join("\n");
}

export interface StepRun extends Partial<Omit<Step, "bulk">> {
  readonly verb?: string;
  readonly revision?: string;
}

/** A temporary folder that stands for a host's `/`; scripts know it as $ROOT. */
export class FakeHost {
  readonly root = fs.mkdtempSync(join(base, "host-"));

  constructor(files: Record<string, string> = {}) {
    for (const [path, text] of Object.entries(files)) this.write(path, text);
    for (const instant of ["sleep", "sync"]) this.write(`/bin/${instant}`, "#!/bin/sh\n", 0o755);
  }

  path(path: string) {
    return join(this.root, path);
  }

  write(path: string, text: string, mode = 0o644) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), text, { mode });
    return this;
  }

  read(path: string) {
    return fs.existsSync(this.path(path)) ? fs.readFileSync(this.path(path), "utf8") : undefined;
  }

  /** Each command notes its arguments for `calls`, then runs its body. */
  stub(commands: Record<string, string>) {
    for (const [name, body] of Object.entries(commands)) {
      this.write(`/bin/${name}`, `#!${BASH}\necho ${name} "$@" >>${quote(this.path("/calls"))}\n${body}\n`, 0o755);
    }
    return this;
  }

  /** The stubs' calls in the last run. */
  calls(matching = /./) {
    return (this.read("/calls") ?? "").split("\n").filter((call) => matching.test(call));
  }

  /** What the steps have yet to do, as `step.action`. */
  owed() {
    const folder = this.path("/var/lib/gpuplane/owed");
    return fs.existsSync(folder) ? fs.readdirSync(folder).sort() : [];
  }

  /** Feeds bash on stdin, as sshd would. */
  bash(stdin: string, ...args: string[]) {
    this.write("/calls", "");
    if (user) {
      const paths = ["", ...fs.readdirSync(this.root, { recursive: true, encoding: "utf8" })];
      for (const path of paths) fs.lchownSync(this.path(path), user.uid, user.gid);
    }
    const env = { PATH: `${this.path("/bin")}:${tools}`, ROOT: this.root, HOME: this.root, LC_ALL: "C" };
    const child = spawn(BASH, ["-s", "--", ...args], { env, cwd: this.root, ...user });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    child.stdout.on("data", (data) => stdout.push(data));
    child.stderr.on("data", (data) => stderr.push(data));
    // A script may exit before it has read all of its input.
    child.stdin.on("error", () => undefined).end(stdin);
    return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve, reject) => {
      child.on("error", reject);
      child.on("close", (status) =>
        resolve({ status, stdout: `${Buffer.concat(stdout)}`, stderr: `${Buffer.concat(stderr)}` }),
      );
    });
  }

  /** Runs `body` in the frame of a real step. It may call the sources' own main as `step_main`. */
  step(
    body: string,
    { sources: more = [], verb = "create", revision = "new-1", parameters = {}, ...rest }: StepRun = {},
  ) {
    if (more.includes("lib/reset")) throw new Error("lib/reset deletes fixed paths, and must not run on this machine.");
    const sources = [...LIBRARIES, ...more];
    const script = stepScript({ name: "test", changesHost: true, timeoutSeconds: 60, sources, parameters, ...rest });
    const at = script.search(LAST_LINE);
    if (at < 0) throw new Error("A step no longer ends with run_step.");
    const main = `if declare -F main >/dev/null; then eval "step_$(declare -f main)"; fi\nmain() {\n${body}\n}`;
    return this.bash([script.slice(0, at), relocation(sources), main, script.slice(at)].join("\n"), verb, revision);
  }

  /** For a step that must succeed: what `body` printed. */
  async run(body: string, options?: StepRun) {
    const { status, stdout, stderr } = await this.step(`{\n${body}\n} >&3`, options);
    if (status !== 0) throw new Error(`The step ended with status ${status}:\n${stdout}${stderr}`);
    return stdout.trimEnd();
  }

  /** For a step that must fail: its report. */
  async failure(body: string, options?: StepRun) {
    const { status, stderr } = await this.step(body, options);
    if (status === 0) throw new Error("The step succeeded.");
    return stderr;
  }
}

/** Shell text that replaces these functions by ones that only show up in `calls`. */
export const noted = (...functions: string[]) =>
  functions.map((name) => `${name}() { echo ${name} "$@" >>"$ROOT/calls"; }`).join("\n");

/** Shell text that prints how the host's lock stands. */
export const HOST_LOCK = 'if flock --nonblock 8 8>>"$RUN_DIR/host.lock"; then echo free; else echo held; fi';

/** Shell text with which every wait gives up at its second try. */
export const IMPATIENT = "sleep() { SECONDS=$((SECONDS + 100000)); }";

/** The file that a step leaves in /var/lib/gpuplane/records. */
export function recordOf(notes: Record<string, string>, revision = "new-0") {
  const lines = Object.entries(notes).map(([key, value]) => `note\t${key}\t${value}\n`);
  return `format\t1\nrevision\t${revision}\n${lines.join("")}end\n`;
}
