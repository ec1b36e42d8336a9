import { labNodes, siteWith } from "../../support/sites";
import { declare, once, withAttachments } from "./declare";

describe("with both GPU modes", () => {
  const mixed = once(() => declare(siteWith({ nodes: labNodes({ "gpu-b300": { gpu: { mode: "whole" } } }) })));

  test.each([
    ["gpu-plugin", "ValidatingAdmissionPolicyBinding/gpuplane-nvidia-plugin"],
    ["gpu-plugin-held", "Release/gpu-operator"],
    ["gpu-operator-ready", "gpu-plugin-held"],
    ["hami-webhook", "Release/hami"],
    ["hami-ready", "hami-webhook"],
    ["hami-operands-ready", "hami-ready"],
  ])("%s comes after %s", async (later, earlier) => {
    expect((await mixed()).before(later)).toContain(earlier);
  });

  test("each layer waits for its own nodes, and the ClusterPolicy, which needs both plugins, comes last", async () => {
    const graph = await mixed();
    const awaited = (step: string) => withAttachments(graph.get(step).inputs).match(/node\/gpu-\w+|cluster-policy/g);
    expect(["gpu-operator-ready", "hami-ready", "hami-operands-ready"].map(awaited)).toEqual([
      ["node/gpu-b300"],
      ["node/gpu-h200"],
      ["cluster-policy"],
    ]);
  });
});
