import { parseAllDocuments } from "yaml";
import { controlPlaneStep } from "../../../hosts/steps/control-plane";
import { kubeletStep } from "../../../hosts/steps/programs";
import { descend, valueAt } from "../../../lib/merge";
import { workspacePod } from "../../../manifests/apps/workspace-pod";
import { FakeHost } from "../../support/bash";
import { siteWith } from "../../support/sites";

// The keys that take almost any text, from the stack file through a real shell to what reads them.
const HOSTILE = ["$(touch${IFS}x)`id`", `'"\\`, "{a},[b]#&*!|>", "@TOKEN@", "off", "010"];

test.each([...HOSTILE, "a: b # c", " - x"])("the argument %j reaches kubeadm as it was written", async (value) => {
  const site = siteWith({ cluster: { apiServerArgs: { vmodule: value }, schedulerArgs: { vmodule: value } } });
  const { files } = controlPlaneStep(site, site.nodes.at(-1)!);
  const written = await new FakeHost().run("content_of always /etc/gpuplane/kubeadm-init.yaml", { files });
  const { apiServer, scheduler } = parseAllDocuments(written, { version: "1.1" })[1]!.toJS();
  for (const { extraArgs } of [apiServer, scheduler]) expect(extraArgs).toContainEqual({ name: "vmodule", value });
});

test.each(HOSTILE)("the mirror's user %j reaches the mirror as it was written", async (username) => {
  const site = siteWith({ mirror: { username } });
  const { parameters } = kubeletStep(site, site.nodes[0]!);
  const header = await new FakeHost().run('basic_authorization "$MIRROR_USER" ""', {
    sources: ["lib/download"],
    parameters,
  });
  expect(header).toBe(`Basic ${Buffer.from(`${username}:`).toString("base64")}`);
});

test.each([...HOSTILE, "$(GPUPLANE_USER) $$", "two\nlines"])(
  "the variable %j reaches a workspace as it was written",
  (A) => {
    const workspace = {
      name: "alice",
      image: "nvcr.io/a:1",
      volume: { enabled: false },
      ssh: { password: true },
      env: { A },
    };
    const pod = workspacePod(siteWith({ workspaces: [workspace] }).apps.workspaces[0]!, undefined, false);
    const variable = [...descend(pod)].find(([, each]) => valueAt(each, ["name"]) === "A")![1];
    // As kubelet reads it.
    const value = String(valueAt(variable, ["value"])).replace(/\$\$|\$\(.*?\)/g, (found) =>
      found === "$$" ? "$" : "expanded",
    );
    expect(value).toBe(A);
  },
);
