import { plainNodes, plainSite } from "../../support/shapes";
import { siteWith } from "../../support/sites";
import { controlPlane, problemsWith } from "./problems";

describe("an argument of the control plane", () => {
  test.each<[string, string, unknown, RegExp]>([
    ["apiServerArgs", "advertise-address", "10.0.0.1", /cannot change on a live cluster/],
    ["controllerManagerArgs", "cluster-cidr", "10.0.0.0/16", /cannot change on a live cluster/],
    ["apiServerArgs", "etcd-prefix", "/other", /lose sight of the cluster's data/],
    ["apiServerArgs", "encryption-provider-config", null, /no Secret can be read/],
    ["apiServerArgs", "service-account-signing-key-file", "/k", /kubeadm makes and renews/],
    ["schedulerArgs", "kubeconfig", "/k", /kubeadm makes and renews/],
    ["schedulerArgs", "secure-port", 1234, /no longer reach/],
    ["controllerManagerArgs", "bind-address", "10.0.0.1", /no longer reach/],
    ["apiServerArgs", "anonymous-auth", false, /probes/],
    ["apiServerArgs", "authorization-mode", "RBAC", /both Node and RBAC/],
    ["apiServerArgs", "authorization-mode", null, /both Node and RBAC/],
    ["apiServerArgs", "enable-admission-plugins", "AlwaysPullImages", /NodeRestriction/],
    ["apiServerArgs", "--v", 2, /without its leading dashes/],
    ["apiServerArgs", "v", "2\n--profiling", /one line of text/],
    ["apiServerArgs", "runtime-config", ["a", "b"], /one line of text/],
  ])("is refused: %s %s = %j", (key, name, value, why) => {
    // An empty value is what YAML gives for null; `siteWith` would take a null for a key to leave out.
    const problems = problemsWith({ cluster: { [key]: { [name]: value ?? "" } } });
    expect(problems).toEqual([expect.stringMatching(why)]);
    expect(problems[0]).toContain(`cluster.${key}`);
  });

  test.each([
    { "authorization-mode": "Node,Webhook,RBAC" },
    { "enable-admission-plugins": "NodeRestriction,AlwaysPullImages" },
    { "bind-address": "0.0.0.0" },
    { "oidc-issuer-url": "https://id.example/realms/a?b=c", "oidc-client-id": "k8s" },
  ])("is accepted: %j", (apiServerArgs) => {
    expect(siteWith({ cluster: { apiServerArgs } }).cluster.apiServerArgs).toEqual(apiServerArgs);
  });

  test("may be written as a number or a boolean", () => {
    const { schedulerArgs } = siteWith({ cluster: { schedulerArgs: { v: 0, profiling: true } } }).cluster;
    expect(schedulerArgs).toEqual({ v: "0", profiling: "true" });
  });
});

describe("maxUnavailable", () => {
  test.each([
    [3, 3],
    ["25%", 2],
    ["1%", 1],
    ["100%", 10],
  ])("of %j is %i of ten workers", (maxUnavailable, count) => {
    expect(plainSite(3, 10, { cluster: { maxUnavailable } }).cluster.maxUnavailable).toBe(count);
  });

  test("is a share of the workers that are present", () => {
    const nodes = plainNodes(1, 4).map((node) => (/w[34]/.test(node.name) ? { ...node, state: "offline" } : node));
    expect(plainSite(1, 4, { nodes, cluster: { maxUnavailable: "50%" } }).cluster.maxUnavailable).toBe(1);
  });

  test.each([0, -1, 1.5, "0%", "101%", "2", "half", true])("is not %j", (maxUnavailable) => {
    expect(problemsWith({ cluster: { maxUnavailable } })).toEqual([
      expect.stringMatching(/^cluster.maxUnavailable is /),
    ]);
  });

  test("is named to a stack file that has its name of 0.1.0", () => {
    expect(problemsWith({ cluster: { workerBatchSize: 2 } })).toEqual([
      expect.stringMatching(/now cluster.maxUnavailable/),
    ]);
  });
});

test.each([{ certificateDays: 60 }, { renewBeforeDays: 365 }])("%j would make every `up` renew", (cluster) => {
  expect(problemsWith({ cluster })).toEqual([expect.stringMatching(/^cluster.renewBeforeDays .*every `up`/)]);
});

describe("control planes", () => {
  const problems = (states: string) =>
    problemsWith({ nodes: states.split(" ").map((state, index) => controlPlane(index, { state })) });

  test.each([
    "present present lost",
    "present present offline",
    "present present present lost",
    "present present present lost lost",
    "present present present absent lost",
  ])("may be %s", (states) => expect(problems(states)).toEqual([]));

  test.each<[string, RegExp]>([
    ["offline", /no control plane that is present/],
    ["lost offline absent", /no control plane that is present/],
    ["present offline", /even number/],
  ])("may not be %s", (states, why) => expect(problems(states)).toEqual([expect.stringMatching(why)]));
});
