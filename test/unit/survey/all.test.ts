import { hostOf } from "../../../hosts/plan/members";
import { surveyAll } from "../../../hosts/survey/all";
import { surveyHost } from "../../../hosts/survey/survey";
import { built, type Event, given, onHost } from "../../support/facts";
import { labSite } from "../../support/sites";

// The lab's addresses are a real site's, and no test may reach them.
jest.mock("../../../hosts/survey/survey", () => ({ surveyHost: jest.fn() }));

const site = labSite();

async function survey(...events: Event[]) {
  const facts = given(built(site), ...events);
  const described: string[] = [];
  jest.mocked(surveyHost).mockImplementation(async (_, node, __, describe) => {
    const host = hostOf(facts, node.name)!;
    if (describe) described.push(node.name);
    return { host: describe ? host : { ...host, cluster: undefined, apiVersion: host.cluster?.version } };
  });
  const hosts = (await surveyAll(site, site.nodes, {})).flatMap((each) => ("host" in each ? [each.host] : []));
  const views = (list: typeof facts.hosts) => Object.fromEntries(list.map((host) => [host.node.name, host.cluster]));
  expect(views(hosts)).toEqual(views(facts.hosts));
  return described;
}

test("one control plane describes the cluster, and each keeps its own version", async () => {
  const newer = onHost("k8s-cp3", ({ cluster }) => ({ cluster: { ...cluster!, version: "v1.37.0" } }));
  expect(await survey(newer)).toEqual(["k8s-cp1"]);
});

test("another does when the first one's API is down", async () => {
  expect(await survey(onHost("k8s-cp1", { cluster: undefined }))).toEqual(["k8s-cp1", "k8s-cp2"]);
});

test("a member of another cluster speaks for none of ours", async () => {
  const foreign = onHost("k8s-cp1", ({ cluster }) => ({ clusterId: "theirs", cluster: { ...cluster!, nodes: [] } }));
  expect(await survey(foreign)).toEqual(["k8s-cp1", "k8s-cp2"]);
});
