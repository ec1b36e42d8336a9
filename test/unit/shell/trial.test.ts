import { FakeHost, noted, recordOf } from "../../support/bash";

const RECORD = "/var/lib/gpuplane/records/test";
const trial = (works: boolean, text: string, end: string) => `${noted("revive")}
  begin_record
  begin_trial ${works} revive restart
  put_text "$ROOT/etc/settings" ${text} restart
  put_text "$ROOT/etc/added" ${text}
  ${end}`;
const files = (host: FakeHost) => [host.read("/etc/settings"), host.read("/etc/added")];

describe("files on trial", () => {
  test("are taken back when the step fails, and their restart is no longer owed", async () => {
    const host = new FakeHost({ "/etc/settings": "good" });
    expect(await host.failure(trial(true, "bad", "fail no"))).toContain("What ran before is back");
    expect([files(host), host.calls(), host.owed()]).toEqual([["good", undefined], ["revive"], []]);
  });

  test("of a killed step are not taken for the last that worked", async () => {
    const host = new FakeHost({ "/etc/settings": "good" });
    await host.failure(trial(true, "bad", "kill -KILL $$"));
    await host.failure(trial(false, "worse", "fail no"));
    expect(files(host)).toEqual(["good", undefined]);
  });

  test.each([
    ["the service was broken before", false, "fail no"],
    ["the trial has ended", true, "end_trial; fail no"],
  ])("stay where %s", async (_, works, end) => {
    const host = new FakeHost({ "/etc/settings": "old" });
    await host.failure(trial(works, "new", end));
    expect(files(host)).toEqual(["new", "new"]);
  });
});

test("a file that only an unfinished run wrote goes with the next", async () => {
  const host = new FakeHost({ [RECORD]: recordOf({}) });
  await host.failure('begin_record; put_text "$ROOT/etc/added" text; fail no');
  expect(host.read("/var/lib/gpuplane/unfinished/test")).toContain("/etc/added");
  await host.run("begin_record; drop_untracked; write_record");
  expect([host.read("/etc/added"), host.read("/var/lib/gpuplane/unfinished/test")]).toEqual([undefined, undefined]);
});

test("a sysctl that leaves the stack file gets its old value back", async () => {
  const host = new FakeHost({ "/proc/sys/net/a": "1\n", "/proc/sys/net/b": "2\n" });
  const apply = (settings: string) =>
    host.run(`restore_sysctls ${settings}; set_sysctls ${settings}`, { sources: ["os/kernel"] });
  await apply("net.a=5 -net/b=6");
  await apply("net.a=7 -net/b=6");
  await apply("-net/b=6");
  expect([host.read("/proc/sys/net/a"), host.read("/proc/sys/net/b")]).toEqual(["1\n", "6\n"]);
});
