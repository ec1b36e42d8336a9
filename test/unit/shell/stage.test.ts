import { FakeHost } from "../../support/bash";

const JOURNAL = "/var/lib/gpuplane/unfinished/runtime";
const mirrorAt = (url) => `use_mirror() { put_text "$ROOT/hosts.toml" ${url}; }`;
const staging = { name: "stage", sources: ["host/stage"] };

async function installedHost() {
  const host = new FakeHost();
  await host.run(`${mirrorAt("old")}; begin_record; use_mirror; write_record`, { name: "runtime" });
  return host;
}

test("staging from the same mirror leaves the runtime step finished", async () => {
  const host = await installedHost();
  await host.run(`${mirrorAt("old")}; take_the_mirror`, staging);
  expect(host.read(JOURNAL)).toBeUndefined();
});

test("staging from another mirror leaves that step to finish, also at a second try", async () => {
  const host = await installedHost();
  await host.run(`${mirrorAt("new")}; take_the_mirror`, staging);
  await host.run(`${mirrorAt("old")}; take_the_mirror`, staging);
  expect(host.read(JOURNAL)).toContain("hosts.toml");
});
