import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hostCapabilities } from "../../../sandbox/hosts/container";
import { unmetPrerequisites } from "../../../sandbox/prerequisites";
import { cached } from "../../../sandbox/support/cache";
import { nodeNamed } from "../../../sandbox/topology";

const ready = {
  platform: "linux",
  architecture: "x64",
  isRoot: true,
  has: () => true,
  hasBridgeNetfilter: true,
  inotifyInstances: 1024,
};

test("every unmet prerequisite is named at once, with its remedy", () => {
  expect(unmetPrerequisites(ready)).toEqual([]);
  const has = (program: string) => program === "apt-get";
  expect(
    unmetPrerequisites({ ...ready, isRoot: false, has, hasBridgeNetfilter: false, inotifyInstances: 128 }),
  ).toEqual(
    ["sudo env", "go.dev", "micromamba-installation", "modprobe br_netfilter", "sysctl fs.inotify"].map((remedy) =>
      expect.stringContaining(remedy),
    ),
  );
  expect(unmetPrerequisites({ ...ready, platform: "darwin", has })).toEqual([expect.stringContaining("Linux VM")]);
});

test("a host gets only capabilities that the machine has, and none that acts on its kernel", () => {
  const withoutSysResource = 0x1fffeffffffn;
  const capabilities = hostCapabilities(withoutSysResource);
  expect(capabilities).toEqual(expect.arrayContaining(["CAP_SYS_ADMIN", "CAP_CHECKPOINT_RESTORE"]));
  for (const name of ["RESOURCE", "MODULE", "TIME", "BOOT"]) expect(capabilities).not.toContain(`CAP_SYS_${name}`);
});

test("an unknown host is refused with the known ones", () => {
  expect(() => nodeNamed("cp4")).toThrow("cp1, cp2, cp3, gpu1, gpu2");
});

test("a cache entry is built once, and a failed build leaves nothing", async () => {
  const parent = mkdtempSync(join(tmpdir(), "cache-"));
  const entry = join(parent, "entry");
  await expect(cached(entry, () => Promise.reject(new Error("no luck")))).rejects.toThrow("no luck");
  expect(readdirSync(parent)).toEqual([]);

  const build = jest.fn(async (draft: string) => writeFileSync(join(draft, "file"), ""));
  await Promise.all([cached(entry, build), cached(entry, build)]);
  await cached(entry, build);
  expect([build.mock.calls.length, existsSync(join(entry, "file"))]).toEqual([1, true]);
  rmSync(parent, { recursive: true });
});
