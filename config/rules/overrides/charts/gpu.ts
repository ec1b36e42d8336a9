import { valueAt } from "../../../../lib/merge";
import type { GpuMode } from "../../../gpu-modes";
import { gpuModesOn, layersOn } from "../../../layer-settings";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { enforce, type Guard, is, notOn } from "../guard";
import { CONTAINERD_SOCKET } from "../programs/containerd";

const ROOT = ["gpu", "operator", "values"];

function startsWorkload(variable: unknown): boolean {
  return valueAt(variable, ["name"]) === "WITH_WORKLOAD" && /^(1|t|true)$/i.test(String(valueAt(variable, ["value"])));
}

function gpuOperatorGuards(modes: readonly GpuMode[]): Guard[] {
  const [hami, whole] = [modes.includes("hami"), modes.includes("whole")];
  const why = whole
    ? "no device plugin would offer the GPUs."
    : "NVIDIA's device plugin and HAMi's would both offer nvidia.com/gpu on one node.";
  return [
    { key: "devicePlugin.enabled", allows: is(whole), why: `${why} Remove it: gpu.mode chooses the plugin.` },
    {
      key: "cdi.nriPluginEnabled",
      applies: hami,
      allows: notOn,
      why: "this deletes the RuntimeClass that HAMi's pods need. Remove it.",
    },
    {
      key: "validator.plugin.env",
      applies: hami && whole,
      allows: (env) => !Array.isArray(env) || !env.some(startsWorkload),
      why: "the validator's GPU pod names its node, so it could never start on one of HAMi's. Remove WITH_WORKLOAD.",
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
  const applies = gpuModesOn(stack).includes("hami");
  yield* enforce(stack, ["gpu", "hami", "values"], [{ key: "devicePlugin.updateStrategy.type", applies, ...guard }]);
}

export function* gpuOverrides(stack: Draft): Iterable<Problem> {
  if (!layersOn(stack).gpu) return;
  if (stack.gpu?.canary) yield* canaryHoldsBack(stack);
  if (stack.gpu?.mode) yield* enforce(stack, ROOT, gpuOperatorGuards(gpuModesOn(stack)));
  yield* toolkitFindsContainerd(stack);
}
