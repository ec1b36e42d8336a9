import { largeSite } from "../../../bench/large-site";
import { parseSite } from "../../../config/parse";
import { built, given, NOW, seenBy } from "../../support/facts";
import { labWith } from "../../support/shapes";
import { siteWith } from "../../support/sites";
import { updates } from "./compare";
import { declare, firstUp, LAB } from "./declare";

const siteOf = (nodes: number) =>
  parseSite(Object.fromEntries(Object.entries(largeSite(nodes)).map(([key, value]) => [key.split(":")[1], value])));

describe("the state", () => {
  async function bytesAt(nodes: number) {
    const { all } = await declare(siteOf(nodes));
    return JSON.stringify(all.map(({ inputs, dependencies }) => [inputs, dependencies])).length;
  }

  test("grows by the same for each node, however many there are", async () => {
    const [small, medium, large] = [await bytesAt(5), await bytesAt(9), await bytesAt(41)];
    expect((large - medium) / 32 / ((medium - small) / 4)).toBeLessThan(1.01);
  });

  test("holds a step's code only where a deletion must run it without the program", async () => {
    const carrying = async (graph: ReturnType<typeof declare>) =>
      (await graph).steps.filter(({ inputs }) => String(inputs.stdin).includes("run_step() {"));
    for (const graph of [firstUp(), declare(siteWith({ cluster: { allowDestroy: true } }))]) {
      expect(await carrying(graph)).toEqual((await graph).steps.filter(({ inputs }) => inputs.delete));
    }
  });

  test("a host that leaves is sent nothing: its steps carry their code", async () => {
    const site = labWith({ "gpu-h200": { state: "absent" } });
    const graph = await declare(site, { facts: given(built(LAB), seenBy(site)) });
    expect(graph.get("gpu-h200-reset").inputs.stdin).toContain("run_step() {");
  });

  test("shows an edit of the hosts file in the diff", async () => {
    const graph = await declare(siteWith({ network: { extraHosts: { "git.example": "192.168.222.9" } } }));
    expect(graph.get("gpu-h200-names").shown.stdin).toContain("192.168.222.9 git.example");
  });

  test("a new worker changes only the hosts file of the other nodes", async () => {
    const [before, after] = [siteOf(5), siteOf(6)];
    const facts = given(built(before), seenBy(after));
    const changed = updates(await declare(before), await declare(after, { facts, nonce: NOW }));
    expect(changed.filter((id) => /^(cp\d|gpu[12])-/.test(id)).sort()).toEqual(
      ["cp1", "cp2", "cp3", "gpu1", "gpu2"].map((node) => `${node}-names`),
    );
  });
});
