import * as k8s from "@pulumi/kubernetes";
import { GpuCluster } from "../../../components/gpu-cluster";
import { layerMakers } from "../../../components/layers";
import { ClusterShell } from "../../../components/layers/base/shell";
import { LAYER_NAMES, LAYERS } from "../../../config/layers";
import * as library from "../../../library";
import { bare, planOf } from "../../support/facts";
import { runProgram } from "../../support/pulumi";
import { siteWith } from "../../support/sites";
import { blocksOf, PAGES } from "../docs/pages";
import { LAB, SECONDARY_NETWORK } from "./declare";

const site = siteWith({ networkOperator: { secondaryNetworks: [SECONDARY_NETWORK] } });
const shell = new ClusterShell({ name: "cp", access: { target: site.nodes[0].ssh }, secrets: {} }, { readySeconds: 1 });

/** Every layer and a root, once for each suffix to their names. */
async function declared(...suffixes: string[]) {
  const kinds = [];
  const { graph } = await runProgram(() => {
    for (const suffix of suffixes) {
      const root = new library.RootCa(`root-ca${suffix}`, { clusterName: "a", supplied: {} }, {});
      const options = { provider: new k8s.Provider(`cluster${suffix}`) };
      const make = layerMakers(site, planOf(site, bare(site)), { shell, root }, options);
      for (const name of LAYER_NAMES) {
        // The maker reads the layer's name first, and the layer then reads its usual one.
        const usual = LAYERS[name].name;
        const names = [usual + suffix];
        Object.defineProperty(LAYERS[name], "name", { get: () => names.pop() ?? usual });
        kinds.push(make[name]().constructor);
      }
    }
  });
  return { graph, kinds };
}

describe("in a project of one's own", () => {
  test("two of each layer have no URN in common, and the library exports them all", async () => {
    const { graph, kinds } = await declared("-north", "-south");
    expect(new Set(graph.all.map(({ urn }) => urn)).size).toBe(graph.all.length);
    expect(Object.values(library)).toEqual(expect.arrayContaining(kinds));
  });

  test("the first of each kind takes over the resources that 0.1.0 made for it", async () => {
    const usual = (await declared("")).graph.custom.map(({ urn }) => urn);
    const { graph } = await declared("-north", "-south");
    // The provider's SDK adds aliases of its own, for older versions of a kind.
    const aliasesOf = (suffix) =>
      graph.custom
        .filter(({ name }) => name.includes(`${suffix}.`))
        .map(({ aliases }) => aliases.filter((alias) => usual.includes(alias)));
    expect(aliasesOf("-north").length).toBeGreaterThan(30);
    for (const aliases of aliasesOf("-north")) expect(aliases).toHaveLength(1);
    expect(aliasesOf("-south").flat()).toEqual([]);
  });

  test("the manual's programs import only what the package exports", () => {
    const code = PAGES.flatMap((page) => blocksOf(page, "ts")).join("\n");
    const imports = [...code.matchAll(/import \{(.*)\} from "(gpuplane.*)"/g)];
    expect(imports.map(([, , from]) => from)).toEqual(["gpuplane", "gpuplane"]);
    expect(Object.keys(library)).toEqual(expect.arrayContaining(imports.flatMap(([, names]) => names.match(/\w+/g))));
  });

  test("a second cluster is refused", async () => {
    const accessTo = (node) => ({ target: node.ssh });
    const args = { site: LAB, plan: planOf(LAB, bare(LAB)), secrets: {}, accessTo, uploadScripts: async () => {} };
    await runProgram(() => {
      new GpuCluster("a", args);
      expect(() => new GpuCluster("b", args)).toThrow("A stack holds one GpuCluster");
    });
  });
});
