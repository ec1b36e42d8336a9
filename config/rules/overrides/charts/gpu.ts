import { valueAt } from "../../../../lib/merge";
import { layersOn } from "../../../layer-settings";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { enforce, type Guard, is, notOn } from "../guard";
import { CONTAINERD_SOCKET } from "../programs/containerd";

const ROOT = ["gpu", "operator", "values"];

function gpuOperatorGuards(hami: boolean): Guard[] {
  const why = hami
    ? "NVIDIA's device plugin and HAMi's would both offer nvidia.com/gpu on one node."
    : "no device plugin would offer the GPUs.";
  return [
    { key: "devicePlugin.enabled", allows: is(!hami), why: `${why} Remove it: gpu.mode chooses the plugin.` },
    {
      key: "cdi.nriPluginEnabled",
      applies: hami,
      allows: notOn,
      why: "this deletes the RuntimeClass that HAMi's pods need. Remove it.",
    },
  ];
}

/** Values written for k3s or RKE2 name those distributions' own containerd. */
function* toolkitFindsContainerd(stack: Draft): Iterable<Problem> {
  const ours: Record<string, string> = { SOCKET: CONTAINERD_SOCKET, CONFIG: "/etc/containerd/config.toml" };
  const env = valueAt(stack, [...ROOT, "toolkit", "env"]);
  for (const [index, each] of (Array.isArray(env) ? env : []).entries()) {
    const wanted = ours[/^(?:CONTAINERD|RUNTIME)_([A-Z]+)$/.exec(String(valueAt(each, ["name"])))?.[1] ?? ""];
    const value = valueAt(each, ["value"]);
    if (!wanted || typeof value !== "string" || value.replace(/^\/var(?=\/run)/, "") === wanted) continue;
    const why = `containerd has this at ${wanted}, so it would never get NVIDIA's runtime. Remove the variable.`;
    yield problem([...ROOT, "toolkit", "env", index, "value"], value, why);
  }
}

function* canaryHoldsBack(stack: Draft): Iterable<Problem> {
  const why = "the change would reach every node at once. Remove it, or remove gpu.canary.";
  const guard = { allows: is("OnDelete"), why };
  yield* enforce(stack, ROOT, [{ key: "daemonsets.updateStrategy", ...guard }]);
  const applies = stack.gpu?.mode === "hami";
  yield* enforce(stack, ["gpu", "hami", "values"], [{ key: "devicePlugin.updateStrategy.type", applies, ...guard }]);
}

export function* gpuOverrides(stack: Draft): Iterable<Problem> {
  if (!layersOn(stack).gpu) return;
  if (stack.gpu?.canary) yield* canaryHoldsBack(stack);
  if (stack.gpu?.mode) yield* enforce(stack, ROOT, gpuOperatorGuards(stack.gpu.mode === "hami"));
  yield* toolkitFindsContainerd(stack);
}
