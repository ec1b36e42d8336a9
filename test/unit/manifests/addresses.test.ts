import { layerManifests } from "../../../manifests";
import { siteWith } from "../../support/sites";

const workspace = (name, ssh, more = {}) => ({
  name,
  image: "docker.io/a/b:1",
  volume: { enabled: false },
  ssh: { password: true, ...ssh },
  ...more,
});
const block = (start, stop = start) => ({ start: `192.168.222.${start}`, stop: `192.168.222.${stop}` });

test("fixed addresses are in a pool that only their own Services can draw on", () => {
  const workspaces = [
    workspace("a", { address: "192.168.222.210" }, { replicas: 2 }),
    workspace("b", { address: "192.168.222.201" }),
    workspace("c", {}),
  ];
  const [general, fixed] = layerManifests(siteWith({ workspaces }))["lb-pools"];
  expect(general.spec).toEqual({ blocks: [block(202, 209), block(212, 239)] });
  expect(fixed.spec).toMatchObject({
    blocks: [block(210), block(211), block(201)],
    serviceSelector: {
      matchExpressions: [{ values: ["ws-a", "ws-b"] }, { values: ["ssh-a-0", "ssh-a-1", "ssh-b-0"] }],
    },
  });
});

test("a workspace's secondary networks reach Multus", () => {
  const manifests = layerManifests(
    siteWith({ workspaces: [workspace("a", {}, { networks: ["default/roce", "own"] })] }),
  );
  const { spec } = Object.values(manifests)
    .flat()
    .find(({ kind }) => kind === "StatefulSet");
  expect(spec.template.metadata.annotations).toEqual({ "k8s.v1.cni.cncf.io/networks": "default/roce,own" });
});
