import { few } from "../../lib/lists";
import { knownRemedy } from "../diagnosis/causes/remedies";
import { hasEnded, holds, type Pod, podTrouble, type Resource } from "../diagnosis/observe/objects";
import { isReady } from "../diagnosis/observe/snapshot";
import { type Context, failed, NO_API, type Outcome, skipped, Verdict } from "./check";
import { type TestPod, testPod, webService } from "./manifests";
import type { Testbed, Sight } from "./testbed";

export const WEB_SERVICE = "web";

export interface RunningPod {
  readonly pod: string;
  readonly node: string;
  readonly address: string;
}

export interface Started {
  readonly running: readonly RunningPod[];
  readonly stuck: readonly { readonly node: string; readonly why: string }[];
}

export function seen<T extends Resource>({ objects }: Sight, kind: string, name: string): T | undefined {
  return objects.find((object) => object.kind === kind && object.metadata.name === name) as T | undefined;
}

export async function startPods(testbed: Testbed, wanted: readonly TestPod[]): Promise<Started> {
  await testbed.create(...wanted.map((pod) => testPod(testbed.run, pod)));
  const isSettled = (pod: Pod | undefined): boolean => pod !== undefined && (holds(pod, "Ready") || hasEnded(pod));
  const sight = await testbed.until(
    () => testbed.look(),
    (each) => wanted.every(({ name }) => isSettled(seen(each, "Pod", name))),
  );
  const pods = wanted.map(({ name, node }) => ({ name, node, object: seen<Pod>(sight, "Pod", name) }));
  return {
    running: pods
      .filter(({ object }) => holds(object, "Ready"))
      .map(({ name, node, object }) => ({ pod: name, node, address: object?.status?.podIP ?? "" })),
    stuck: pods
      .filter(({ object }) => !holds(object, "Ready"))
      .map(({ node, object }) => ({ node, why: object ? podTrouble(object, sight.warnings).text : "was deleted" })),
  };
}

export function stuckOutcome(stuck: Started["stuck"]): Outcome {
  const nodes = stuck.map(({ node }) => node);
  const why = stuck[0]?.why ?? "";
  return failed(
    `the test pod on ${few(nodes)} ${why}`,
    knownRemedy(why) ?? "Read `journalctl -u kubelet` there, and run `gpuplane status`.",
    nodes,
  );
}

/** Node names may be too long for a pod's, with a prefix, so pods are numbered. */
export function podName({ snapshot }: Context, prefix: string, node: string): string {
  return `${prefix}-${snapshot.site.nodes.findIndex(({ name }) => name === node)}`;
}

/** A small web server on every ready node, and a Service over them. */
export function webServers(context: Context): Promise<Started> {
  const { testbed, snapshot } = context;
  return testbed.once("web", async () => {
    if (!snapshot.cluster) throw new Verdict(NO_API);
    const image = snapshot.site.verify.images.busybox;
    const nodes = snapshot.site.nodes.filter(({ name }) => isReady(snapshot, name));
    if (nodes.length === 0) throw new Verdict(skipped("no node is ready"));
    await testbed.create(webService(testbed.run, WEB_SERVICE, "ClusterIP"));
    return startPods(
      testbed,
      nodes.map(({ name: node }) => ({ name: podName(context, "web", node), node, image, web: true })),
    );
  });
}

/** For checks that need some of the servers. That one is missing is for `pod-network` to report. */
export async function someWebServers(context: Context): Promise<readonly RunningPod[]> {
  const { running, stuck } = await webServers(context);
  if (running.length > 0) return running;
  throw new Verdict({ ...stuckOutcome(stuck), status: "skipped" });
}
