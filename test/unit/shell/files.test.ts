import { chmodSync, lstatSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { driftOf } from "../../../hosts/plan/cost";
import { fixedSettings } from "../../../hosts/steps/host";
import { withNeeds } from "../../../hosts/steps/step";
import type { HostFacts } from "../../../hosts/survey/facts";
import { parseInstallation } from "../../../hosts/survey/installation";
import { FakeHost } from "../../support/bash";
import { labSite } from "../../support/sites";

const BEGIN = "# BEGIN gpuplane: edits between these lines are undone\n";
const END = "# END gpuplane\n";
const BLOCK = `${BEGIN}new\n${END}`;

describe("our block", () => {
  const PUT = 'put_block "$ROOT/etc/hosts" new';

  test.each([
    ["goes first, where it wins", "theirs\n", `${BLOCK}theirs\n`],
    ["replaces the old one wherever that is", `one\n${BEGIN}old\n${END}two\n`, `${BLOCK}one\ntwo\n`],
    ["replaces two old ones", `${BEGIN}old\n${END}one\n${BEGIN}old\n${END}`, `${BLOCK}one\n`],
    ["keeps the lines after a begin mark without an end", `${BEGIN}old\ntheirs\n`, `${BLOCK}old\ntheirs\n`],
    ["keeps the lines before an end mark without a begin", `theirs\n${END}more\n`, `${BLOCK}theirs\nmore\n`],
    [
      "keeps the lines between a stray begin mark and a whole block",
      `${BEGIN}theirs\n${BEGIN}old\n${END}`,
      `${BLOCK}theirs\n`,
    ],
    ["keeps a last line without a newline", "theirs", `${BLOCK}theirs\n`],
    [
      "keeps a cloud-init template's first line first",
      "## template:jinja\n{{fqdn}}\n",
      `## template:jinja\n${BLOCK}{{fqdn}}\n`,
    ],
    ["fills an empty file", "", BLOCK],
  ])("%s, and is written once", async (_, before, after) => {
    const host = new FakeHost({ "/etc/hosts": before });
    expect(await host.run(`${PUT}; ${PUT}`)).toBe(`editing ${host.path("/etc/hosts")}`);
    expect(host.read("/etc/hosts")).toBe(after);
  });

  test("keeps the owner's link and mode", async () => {
    const host = new FakeHost().write("/etc/hosts.real", "theirs\n", 0o640);
    symlinkSync("hosts.real", host.path("/etc/hosts"));
    await host.run(PUT);
    expect(lstatSync(host.path("/etc/hosts")).isSymbolicLink()).toBe(true);
    expect([host.read("/etc/hosts.real"), statSync(host.path("/etc/hosts")).mode & 0o777]).toEqual([
      `${BLOCK}theirs\n`,
      0o640,
    ]);
  });
});

test("a filter that fails leaves the owner's file as it was", async () => {
  const host = new FakeHost({ "/etc/fstab": "theirs\n" });
  await host.failure('rewrite "$ROOT/etc/fstab" - false');
  expect(host.read("/etc/fstab")).toBe("theirs\n");
});

describe("our file", () => {
  const PUT = 'put_text "$ROOT/etc/ours" text restart-it';
  const SETTLE = "settle restart-it echo restarted";

  test("causes its action when it changes, and nothing when it does not", async () => {
    const host = new FakeHost();
    expect(await host.run(`${PUT}; ${SETTLE}`)).toMatch(/^writing .*\nrestarted$/);
    expect(await host.run(`${PUT}; ${SETTLE}`)).toBe("");
    expect(readdirSync(host.path("/etc"))).toEqual(["ours"]);
  });

  test("gets its mode back without the action", async () => {
    const host = new FakeHost().write("/etc/ours", "text", 0o600);
    expect(await host.run(`${PUT}; ${SETTLE}`)).toBe("");
    expect(statSync(host.path("/etc/ours")).mode & 0o777).toBe(0o644);
  });

  test("replaces a link rather than writing through it", async () => {
    const host = new FakeHost({ "/etc/theirs": "theirs" });
    symlinkSync("theirs", host.path("/etc/ours"));
    await host.run(PUT);
    expect([host.read("/etc/ours"), host.read("/etc/theirs")]).toEqual(["text", "theirs"]);
  });

  test("still owes its action after an interrupted run, and after the action has failed", async () => {
    const host = new FakeHost();
    await host.failure(`${PUT}; false`);
    await host.failure(`${PUT}; settle restart-it false`);
    expect(await host.run(`${PUT}; ${SETTLE}; ${SETTLE}`)).toBe("restarted");
  });

  test("is written only with its group", async () => {
    const host = new FakeHost();
    const files = ["always", "other"].map((group) => ({
      group,
      path: host.path(`/etc/${group}`),
      content: "# kept\n\nx\n",
    }));
    await host.run("put_group always", { files });
    expect([host.read("/etc/always"), host.read("/etc/other")]).toEqual(["# kept\n\nx\n", undefined]);
  });
});

test("what the last run wrote and this one does not want is removed, and nothing that was only watched", async () => {
  const host = new FakeHost({ "/etc/chrony.conf": "theirs\n", "/etc/admin.conf": "watched" });
  const KEEP = 'begin_record; put_text "$ROOT/etc/kept" a';
  await host.run(`${KEEP}; put_text "$ROOT/etc/dropped" b refresh; put_block "$ROOT/etc/chrony.conf" c
    track watched "$ROOT/etc/admin.conf"; settle refresh true; write_record`);
  expect(await host.run(`${KEEP}; drop_untracked; settle refresh echo refreshed`)).toMatch(/refreshed$/);
  expect(readdirSync(host.path("/etc"))).toEqual(["admin.conf", "chrony.conf", "kept"]);
  expect(host.read("/etc/chrony.conf")).toBe("theirs\n");
});

describe("a record, as the survey reads it back", () => {
  const notes = fixedSettings(labSite(), labSite().nodes[0]!);

  async function recordedHost() {
    const host = new FakeHost({ "/etc/hosts": "theirs\n", "/proc/sys/vm/x": "1\n" });
    const body =
      'begin_record; put_text "$ROOT/etc/ours" a; put_block "$ROOT/etc/hosts" new; track sysctl vm.x; write_record';
    await host.run(body, { notes, revision: "new-abc" });
    return host;
  }

  async function survey(host: FakeHost) {
    return parseInstallation(
      await host.run("survey_records; fact membership blank", { sources: withNeeds("survey/cluster") }),
    ) as HostFacts;
  }

  test("lets a survey skip an untouched program, but not one that was swapped with its size and time kept", async () => {
    const host = new FakeHost({ "/bin/program": "old" });
    // In one run, since FakeHost's own chown would move the stamp.
    const after = async (edit: string) => {
      const body = `begin_record; track program "$ROOT/bin/program"; write_record; ${edit}
        observe() { echo read; }; survey_records; fact membership blank`;
      return parseInstallation(await host.run(body, { sources: withNeeds("survey/cluster") })).records.test!.items[0]!
        .now;
    };
    expect(await after("true")).toMatch(/^644:/);
    const swap = 'cd "$ROOT/bin"; echo -n new >other; touch -r program other; mv other program';
    expect(await after(swap)).toBe("read");
  });

  test("holds the revision and the notes, and shows no drift for the owner's own lines", async () => {
    const host = await recordedHost();
    const facts = await survey(host.write("/etc/hosts", `${host.read("/etc/hosts")}more of theirs\n`));
    expect(facts.records.test).toMatchObject({ revision: "new-abc", notes, items: { length: 3 } });
    expect(driftOf(facts, "test")).toEqual([]);
  });

  test.each<[string, (host: FakeHost) => unknown, RegExp]>([
    ["an edited file", (host) => host.write("/etc/ours", "b"), /ours was changed$/],
    ["a changed mode", (host) => chmodSync(host.path("/etc/ours"), 0o666), /ours was changed$/],
    ["a deleted file", (host) => rmSync(host.path("/etc/ours")), /ours is missing$/],
    ["a lost block", (host) => host.write("/etc/hosts", "theirs\n"), /^our block in .*hosts is missing$/],
    ["a changed sysctl", (host) => host.write("/proc/sys/vm/x", "0\n"), /^sysctl vm.x is 0, not 1$/],
    ["an owed action", (host) => host.failure("owe restart-kubelet; false"), /has yet to restart kubelet$/],
  ])("shows %s", async (_, change, drift) => {
    const host = await recordedHost();
    await change(host);
    expect(driftOf(await survey(host), "test")).toEqual([expect.stringMatching(drift)]);
  });
});

describe("containerd's config", () => {
  const IMPORTS = 'imports = ["/etc/containerd/conf.d/*.toml"]\n';
  const OURS = `# ours\n${IMPORTS}a = 1\n`;

  test.each([
    ["as we wrote it", OURS, "ours"],
    ["as NVIDIA's toolkit saves it again", `  a = 1\n${IMPORTS}`, "ours"],
    ["with another setting", `${IMPORTS}a = 2\n`, "changed"],
    ["without the import", "a = 1\n", "changed"],
  ])("%s", async (_, config, seen) => {
    const host = new FakeHost({ "/var/lib/gpuplane/containerd-config.toml": OURS, "/etc/config.toml": config });
    // As with NVIDIA's drop-in, an import wins over every setting of the file.
    host.stub({ containerd: `grep -v '^#' "$2" | tr -d ' ' | sed -z '/conf\\.d/s/a=./a=1/'` });
    expect(await host.run('observe containerd_config "$ROOT/etc/config.toml"')).toBe(seen);
  });
});

test("a file that has moved to another step stays, and one that no step wants goes", async () => {
  const host = new FakeHost();
  const keeping = (name: string, ...files: string[]) =>
    host.run(
      `begin_record\n${files.map((file) => `put_text "$ROOT/${file}" text`).join("\n")}\ndrop_untracked\nwrite_record`,
      { name },
    );
  await keeping("kubelet", "moved", "dropped", "moved-not");
  await keeping("control-plane", "moved", "dropped-not");
  await keeping("kubelet");
  expect(["/moved", "/dropped", "/moved-not"].map((path) => host.read(path))).toEqual(["text", undefined, undefined]);
});

test("a program is linked into place, and can be put there again by a run that was interrupted", async () => {
  const host = new FakeHost().write("/stage/tool", "new", 0o755);
  const place = 'replace_file "$ROOT/stage/tool" "$ROOT/opt/tool" 0755';
  expect(await host.run(`${place}; stat -c %h "$ROOT/opt/tool"; ${place}; cat "$ROOT/opt/tool"`)).toBe("2\nnew");
});
