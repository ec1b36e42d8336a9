import { Project } from "../compatibility/project";
import { nameOf, releases, type State } from "../compatibility/releases";

function find({ deployment }: State, kind: string, name: string) {
  return deployment.resources.find(({ type, urn }) => type.endsWith(`:${kind}`) && nameOf(urn) === name)!;
}

/**
 * Once the script that fetches the kubeconfig has changed, an offline preview does not know it, so the engine asks
 * the Kubernetes provider nothing and calls every change an update. With that step left out, the provider judges.
 */
const withKnownKubeconfig = (state: State) => ["--exclude", find(state, "Command", "kubeconfig").urn];

/** As if the release had declared the resource with other text. Secrets are JSON within JSON. */
function rewrite(state: State, kind: string, name: string, from: RegExp, to: string) {
  const resource = find(state, kind, name);
  for (const side of ["inputs", "outputs"])
    resource[side] = JSON.parse(JSON.stringify(resource[side]).replaceAll(from, to));
}

describe.each(releases())("today's code, on the stack of $version", (release) => {
  const project = new Project(release);
  beforeAll(() => project.create());
  afterAll(() => project.remove());

  // Its folders' names have changed, a class cannot be edited, and no volume depends on it.
  test("deletes nothing, and replaces only the NFS StorageClass", async () => {
    const state = release.state();
    await project.load(state);
    for (const flags of [[], withKnownKubeconfig(state)]) {
      const { losses, judged } = await project.preview(...flags);
      expect(losses).toEqual(flags.length > 0 ? ["replace storage"] : []);
      // The engine does not list its default providers.
      expect(judged).toBeGreaterThanOrEqual(
        state.deployment.resources.filter(({ urn }) => !/::default_/.test(urn)).length,
      );
    }
  });
});

test("a renamed step, and inputs that force a replacement, are caught", async () => {
  const release = releases()[0];
  const state: State = JSON.parse(JSON.stringify(release.state()).replaceAll("::gpu1-membership", "::gpu1-joined"));
  rewrite(state, "Command", "kubeconfig", /"stdin":"/g, '"stdin":"# an older script\\n');
  rewrite(state, "Release", "hami", /hami-system/g, "elsewhere");
  rewrite(state, "DaemonSet", "rdma-plugin-gpu2", /"matchLabels":\{"/g, '"matchLabels":{"old-');
  rewrite(state, "Gateway", "shared-gateway", /shared-gateway/g, "old-gateway");
  rewrite(state, "CiliumLoadBalancerIPPool", "lan-pool", /lan-pool/g, "old-pool");
  rewrite(state, "PrivateKey", "intermediate-ca-key", /P256/g, "P384");

  const project = new Project(release);
  try {
    await project.create();
    await project.load(state);
    const { losses } = await project.preview(...withKnownKubeconfig(state));
    expect(losses).toEqual(
      expect.arrayContaining([
        "delete gpu1-joined",
        "replace hami",
        "replace rdma-plugin-gpu2",
        "replace shared-gateway",
        "replace intermediate-ca-key",
      ]),
    );
    // A pool keeps the name that it has, as an adopted one must.
    expect(losses).not.toContain("replace lan-pool");
  } finally {
    project.remove();
  }
});
