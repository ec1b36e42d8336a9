import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { FakeHost } from "../../support/bash";

const SCRIPT = readFileSync(join(__dirname, "../../../manifests/apps/move-home.sh"), "utf8");

function image(user = "root", chown = "") {
  const files = { "/old/.bashrc": "seed", "/old/.config/a": "a", "/old/.cache/big": "", "/old/conda/bin": "" };
  const host = new FakeHost({ ...files, "/move-home.sh": SCRIPT, "/volume/file": "" }).stub({ chown });
  return host.write("/image-passwd", `bin:x:2:2::/bin:/bin/false\n${user}:x:7:8:A B:${host.path("/old")}:/bin/sh\n`);
}

/** One pod's start, with a passwd file of its own. */
const start = (pod, user = "root", volume = "/volume") =>
  `cp "$ROOT/image-passwd" "$ROOT/passwd-${pod}"
   (uname() { echo ${pod}; }; set -- ${user} "$ROOT${volume}" "$ROOT/passwd-${pod}"; . "$ROOT/move-home.sh")`;
const homeIn = (host, pod) => host.read(`/passwd-${pod}`).split("\n")[1].split(":")[5].replace(host.root, "");

test("the home is seeded once: settings are copied, the cache is left, and the rest is linked", async () => {
  const host = image();
  expect(await host.bash(start("a"))).toMatchObject({ status: 0, stderr: "" });
  expect(host.read("/passwd-a")).toBe(host.read("/image-passwd").replace("/old", "/volume/home/root"));
  expect([".config/a", ".cache/big"].map((file) => host.read(`/volume/home/root/${file}`))).toEqual(["a", undefined]);
  expect(readlinkSync(host.path("/volume/home/root/conda"))).toBe(host.path("/old/conda"));
  await host.write("/volume/home/root/.bashrc", "edited").bash(start("b"));
  expect([homeIn(host, "b"), host.read("/volume/home/root/.bashrc")]).toEqual(["/volume/home/root", "edited"]);
  expect(host.read("/old/.bashrc")).toBe("seed");
});

test("a replica that loses the race takes the winner's home, and leaves nothing", async () => {
  const host = image().write("/volume/home/.draft-a/root/left-by-a-killed-start", "");
  const winner = `mkdir -p "$ROOT/volume/home/root/won"`;
  expect(await host.bash(`mv() { ${winner}; command mv "$@"; }\n${start("a")}`)).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(homeIn(host, "a")).toBe("/volume/home/root");
  expect(readdirSync(host.path("/volume/home"), { recursive: true })).toEqual(["root", "root/won"]);
});

test.each([
  ["root", "/volume/home/root", /^$/],
  ["bob", "/old", /root_squash/],
])("under root_squash, the home of %s is %s", async (user, home, warning) => {
  const host = image(user, "exit 1");
  expect(await host.bash(start("a", user))).toMatchObject({ status: 0, stderr: expect.stringMatching(warning) });
  expect(homeIn(host, "a")).toBe(home);
});

test("another user is given the copy, and not what its links point at", async () => {
  const host = image("bob");
  await host.bash(start("a", "bob"));
  expect(host.calls(/-R/)).toEqual([expect.stringMatching(/^chown -h -R 7:8 /)]);
});

test.each(["/old", ""])("a home that the volume at %j already holds stays", async (volume) => {
  const host = image();
  expect((await host.bash(start("a", "root", volume))).status).toBe(0);
  expect([homeIn(host, "a"), readdirSync(host.path(volume)).includes("home")]).toEqual(["/old", false]);
});

test("a volume inside the home is not copied into itself", async () => {
  const host = image();
  await host.bash(start("a", "root", "/old/.config"));
  expect(readlinkSync(host.path("/old/.config/home/root/.config"))).toBe(host.path("/old/.config"));
});
