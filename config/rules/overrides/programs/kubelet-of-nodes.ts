import { type Path, valueAt } from "../../../../lib/merge";
import { kubeletOverridesOf } from "../../../nodes/kubelet";
import { formatPath, problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { type DraftNode, entries } from "../../rule";
import { isEmpty } from "../guard";

export const ROOT = ["cluster", "kubelet"];

type Judge = (stack: Draft) => Iterable<Problem>;

function* ofNode(judge: Judge, stack: Draft, node: DraftNode, root: Path): Iterable<Problem> {
  const alone = { ...stack, nodes: [node] };
  for (const each of judge({ ...alone, cluster: { ...stack.cluster, kubelet: kubeletOverridesOf(stack, node) } })) {
    const [field, key] = [each.path.slice(ROOT.length), formatPath(each.path)];
    const isOwn = valueAt(node.kubelet, field) !== undefined;
    if (!isOwn && [...judge(alone)].some(({ path }) => formatPath(path) === key)) yield each;
    else if (isOwn || valueAt(stack, each.path) === undefined) yield { ...each, path: [...root, ...field] };
    else yield problem(root, undefined, `these settings do not go with ${key}: ${each.message}`);
  }
}

/** Makes a rule for `cluster.kubelet` judge what each node gets, and blame the place that is at fault. */
export function onEveryNode(judge: Judge): Judge {
  return function* (stack) {
    const plain = stack.nodes?.filter((node) => isEmpty(node?.kubelet));
    if (!stack.nodes?.length || plain?.length) yield* judge({ ...stack, nodes: plain });
    for (const [index, node] of entries(stack.nodes)) {
      if (!isEmpty(node.kubelet)) yield* ofNode(judge, stack, node, ["nodes", index, "kubelet"]);
    }
  };
}
