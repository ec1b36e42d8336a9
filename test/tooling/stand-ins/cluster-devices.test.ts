import { labelChanges } from "../../../sandbox/stand-ins/cluster/gpu-operator/operands";
import { filter } from "../../../sandbox/stand-ins/cluster/hami/extender";
import { Pod, mutate } from "../../../sandbox/stand-ins/cluster/hami/mutation";
import { states } from "../../../sandbox/stand-ins/cluster/network-operator/operands";
import { offers, parseResources } from "../../../sandbox/stand-ins/cluster/network-operator/rdma-resources";

describe("GPU Operator", () => {
  test("keeps a deploy label only on a node where NFD has found a GPU", () => {
    const changes = (labels: Record<string, string>) => labelChanges({ metadata: { name: "node", labels }, spec: {} });
    const plugin = "nvidia.com/gpu.deploy.device-plugin";
    const gpu = { "feature.node.kubernetes.io/pci-10de.present": "true" };
    expect(changes({})).toEqual({});
    expect(changes({ [plugin]: "false" })).toEqual({ [plugin]: null });
    expect(changes(gpu)[plugin]).toBe("true");
    expect(changes({ ...gpu, [plugin]: "false" })[plugin]).toBeUndefined();
  });
});

test("HAMi's scheduler passes over a node without its plugin's list of cards", () => {
  const node = (name: string, cards?: string) => ({
    metadata: { name, ...(cards && { annotations: { "hami.io/node-nvidia-register": cards } }) },
    spec: {},
  });
  const items = [node("own", "[{}]"), node("emptied", "[]"), node("other")];
  expect(filter({ Nodes: { items } })).toEqual({
    Nodes: { items: [items[0]] },
    FailedNodes: { emptied: "node unregistered", other: "node unregistered" },
  });
});

describe("HAMi's webhook", () => {
  const review = (limits: Record<string, string>, spec: Partial<Pod["spec"]> = {}, privileged = false) =>
    mutate(
      { spec: { containers: [{ name: "main", resources: { limits }, securityContext: { privileged } }], ...spec } },
      { schedulerName: "hami-scheduler", runtimeClassName: undefined },
    );
  const gpu = { "nvidia.com/gpu": "1" };

  test("moves a GPU pod to its scheduler, with all cores unless it asks for a share", () => {
    expect(review(gpu).map(({ value }) => value)).toEqual(["hami-scheduler", { ...gpu, "nvidia.com/gpucores": "100" }]);
    expect(review({ "nvidia.com/gpumem": "9" })[1]?.value).toEqual({ ...gpu, "nvidia.com/gpumem": "9" });
    expect(review({ cpu: "1" }, { nodeName: "node" }, true)).toEqual([]);
  });

  test("denies a GPU pod that is privileged or names its node", () => {
    expect(() => review(gpu, {}, true)).toThrow("privileged");
    expect(() => review(gpu, { nodeName: "node" })).toThrow("node assigned");
  });
});

describe("RDMA and the Network Operator", () => {
  const config = (resource: object) => JSON.stringify({ configList: [{ resourceName: "roce", ...resource }] });
  const selectors = { vendors: ["14e4"] };

  test.each([
    [{ selectors, resourceName: "rdma/roce" }, "invalid characters"],
    [{ selectors, devices: ["eth0"] }, "either"],
    [{}, "either"],
  ])("the plugin refuses %j", (resource, message) => {
    expect(() => parseResources(config(resource))).toThrow(message);
  });

  test("a card is offered only with its RDMA driver and the right vendor", () => {
    const [resource] = parseResources(config({ selectors }));
    const card = { address: "", vendor: "14e4", device: "16d7", deviceClass: "0200", interfaces: [], hasRdma: true };
    const cards = [card, { ...card, hasRdma: false }, { ...card, vendor: "15b3" }];
    expect(cards.map((one) => offers(resource!, one))).toEqual([true, false, false]);
  });

  test("an operand needs a repository and a version", () => {
    const policy = { metadata: { name: "nic-cluster-policy" }, spec: { nvIpam: { image: "nvidia-k8s-ipam" } } };
    expect(() => states(policy, "network")).toThrow("no repository or no version");
  });
});
