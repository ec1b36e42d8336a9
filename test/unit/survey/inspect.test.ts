import type { Site } from "../../../config/site";
import { inspect } from "../../../hosts/inspect";
import { hostOf } from "../../../hosts/plan/members";
import { surveyHost } from "../../../hosts/survey/survey";
import { built, dead, type Event, given, seenBy, unlisted } from "../../support/facts";
import { labWith } from "../../support/shapes";
import { labSite } from "../../support/sites";

// The lab's addresses are a real site's, and no test may reach them.
jest.mock("../../../hosts/survey/survey", () => ({ surveyHost: jest.fn() }));
jest.mock("../../../hosts/mirror", () => ({ checkArtifacts: async () => [] }));
jest.mock("../../../hosts/checks", () => ({ ...jest.requireActual("../../../hosts/checks"), checkHosts: () => [] }));

const BUILT = built(labSite());
const SILENT = {
  id: "ssh-unreachable",
  severity: "refuse",
  found: "No answer.",
  why: "Why.",
  remedy: "Start it.",
} as const;

async function inspected(site: Site, ...events: Event[]) {
  const facts = given(BUILT, seenBy(site), ...events);
  const asked: string[] = [];
  jest.mocked(surveyHost).mockImplementation(async (_, node) => {
    const host = hostOf(facts, node.name);
    asked.push(node.name);
    return host ? { host } : { node, finding: { ...SILENT, nodes: [node.name] } };
  });
  return { asked, findings: (await inspect(site, {}, undefined)).findings };
}

const marked = (state: string) => labWith({ "gpu-h200": { state } });

test.each(["offline", "lost"])("a node that is %s is never contacted", async (state) => {
  expect(await inspected(marked(state), dead("gpu-h200"))).toEqual({
    asked: ["gpu-b300", "k8s-cp1", "k8s-cp2", "k8s-cp3"],
    findings: [],
  });
});

test.each(["present", "absent"])(
  "a silent member that is %s is not taken for dead, and the ways on are named",
  async (state) => {
    expect((await inspected(marked(state), dead("gpu-h200"))).findings).toMatchObject([
      {
        id: "ssh-unreachable",
        severity: "refuse",
        remedy: expect.stringMatching(/^Start it.*state: offline.*state: lost/),
      },
    ]);
  },
);

test("a host that has left may be switched off", async () => {
  expect((await inspected(marked("absent"), dead("gpu-h200"), unlisted("gpu-h200"))).findings).toEqual([]);
});

test("program-downgrade is the one check of versions that a site can waive", async () => {
  const going = async (versions: object, id: string) =>
    (await inspected(labWith({}, { versions, checks: { waive: [id] } }))).findings.filter((each) => each.id === id);
  expect(await going({ kubeVip: "v1.2.1" }, "program-downgrade")).toMatchObject(Array(3).fill({ waived: true }));
  expect(await going({ kubernetes: "v1.36.3" }, "cluster-version")).toMatchObject([{ severity: "refuse" }]);
});
