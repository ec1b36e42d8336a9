import {
  bare,
  built,
  dead,
  given,
  inStack,
  NOW,
  onHost,
  planOf,
  seenBy,
  stateLost,
  unlisted,
  wiped,
  type Event,
} from "../../support/facts";
import { labWith } from "../../support/shapes";
import { labSite } from "../../support/sites";

const BUILT = built(labSite());
const LEAVE = { revision: `leave-${NOW}` };

function plan(name: string, state: string, ...events: Event[]) {
  const site = labWith({ [name]: { state } });
  return planOf(site, given(BUILT, seenBy(site), ...events));
}

describe.each(["lost", "offline"])("a node that is %s", (state) => {
  test("keeps the steps that the stack has for it, and gets no others", () => {
    const { away, hosts } = plan("gpu-h200", state, dead("gpu-h200"));
    expect(away).toMatchObject([{ steps: ["names", "os", "runtime", "kubelet", "membership", "ticket"] }]);
    expect(hosts.map(({ node }) => node.name)).not.toContain("gpu-h200");
    expect(plan("gpu-h200", state, stateLost).away).toMatchObject([{ steps: [] }]);
  });

  test("hands the cluster's steps to a survivor", () => {
    expect(plan("k8s-cp1", state, dead("k8s-cp1")).adminNode.name).toBe("k8s-cp2");
  });
});

test("an offline node is not removed, and the preview says that it is left alone", () => {
  expect(plan("gpu-h200", "offline", dead("gpu-h200"))).toMatchObject({
    departures: [],
    notices: ["gpu-h200: is offline, and is left alone"],
  });
});

test("nobody founds a cluster while a control plane is offline", () => {
  const site = labWith({ "k8s-cp3": { state: "offline" } });
  expect(planOf(site, bare(site)).hosts.filter(({ runs }) => runs.membership.revision.startsWith("init"))).toEqual([]);
});

describe("a lost node", () => {
  test("is released from the survivors, and nothing is planned on its host", () => {
    expect(plan("k8s-cp1", "lost", dead("k8s-cp1")).departures).toMatchObject([
      { release: LEAVE, stepDown: undefined, reset: undefined, notices: [expect.stringMatching(/is removed/)] },
    ]);
  });

  test("is released only once", () => {
    expect(plan("k8s-cp1", "lost", unlisted("k8s-cp1")).departures).toMatchObject([
      { release: { hold: "spent" }, notices: [] },
    ]);
  });

  test("whose departure had begun keeps those steps, spent", () => {
    const begun = inStack({ revisions: { "k8s-cp1-step-down": "leave-1" } });
    expect(plan("k8s-cp1", "lost", dead("k8s-cp1"), begun).departures).toMatchObject([{ stepDown: { hold: "spent" } }]);
  });
});

describe("an absent node", () => {
  test("steps down first only if it is a control plane", () => {
    const stepDown = (name: string) => plan(name, "absent").departures[0]!.stepDown;
    expect(["k8s-cp1", "gpu-h200"].map(stepDown)).toEqual([LEAVE, undefined]);
  });

  test("whose clean-up broke off is cleaned to the end, although it is no member any more", () => {
    const cleaning = [wiped("gpu-h200"), unlisted("gpu-h200"), onHost("gpu-h200", { cleaning: true })];
    expect(plan("gpu-h200", "absent", ...cleaning).departures).toMatchObject([{ reset: LEAVE }]);
  });
});
