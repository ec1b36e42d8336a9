import { valueAt } from "../../../../lib/merge";
import { HAMI_NODE_LIST, nvidiaSettings, ownHamiNodes, switchAt } from "../../../chart-settings";
import { gpuModesOn, layersOn } from "../../../layer-settings";
import { INFRASTRUCTURE_NAMESPACES } from "../../../layers";
import { HAMI_PLUGIN_LABEL, HAMI_SCHEDULER } from "../../../placement";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { isLeaving } from "../../../topology";
import { entries } from "../../rule";
import { enforce, type Guard, includes, is, isNot, notOff, notOn, oneOf } from "../guard";
import { placeGuards } from "./place";

const ROOT = ["gpu", "hami", "values"];

const RESOURCES = {
  resourceName: "nvidia.com/gpu",
  resourceMem: "nvidia.com/gpumem",
  resourceMemPercentage: "nvidia.com/gpumem-percentage",
  resourceCores: "nvidia.com/gpucores",
};
const TURNED_AWAY = `gpuplane's admission policy turns away each GPU pod that the webhook has not given to ${HAMI_SCHEDULER}. Remove it.`;

const GUARDS: readonly Guard[] = [
  {
    key: ["devicePlugin", "nvidiaNodeSelector", HAMI_PLUGIN_LABEL.key],
    allows: is(HAMI_PLUGIN_LABEL.value),
    why: "this label is what keeps HAMi's device plugin off a node where NVIDIA's still runs. Remove it.",
  },
  {
    key: "scheduler.kubeScheduler.image.registry",
    allows: isNot(null),
    why: "the chart would fall back on a registry that is not mirrored. Remove it.",
  },
  {
    key: "scheduler.kubeScheduler.image.tag",
    allows: Boolean,
    why: "the chart would choose a tag by itself, which the bundle cannot know. Remove it.",
  },
  {
    key: "scheduler.admissionWebhook.manageNamespaceSelector",
    allows: isNot(false),
    why: "the webhook would also cover the pods that HAMi itself needs. Remove it.",
  },
  {
    key: "scheduler.admissionWebhook.whitelistNamespaces",
    allows: includes(INFRASTRUCTURE_NAMESPACES),
    why: `this replaces our list, and the webhook must skip the pods that HAMi itself needs. Include ${INFRASTRUCTURE_NAMESPACES.join(", ")}.`,
  },
  ...["admissionWebhook.enabled", "kubeScheduler.enabled", "forceOverwriteDefaultScheduler"].map((key) => ({
    key: `scheduler.${key}`,
    allows: notOff,
    why: TURNED_AWAY,
  })),
  { key: "schedulerName", allows: is(HAMI_SCHEDULER), why: TURNED_AWAY },
  ...Object.entries(RESOURCES).map(([key, name]) => ({
    key,
    allows: is(name),
    why: `workspaces, the admission policy and the checks ask for ${name}. Remove it.`,
  })),
  {
    key: "devicePlugin.enabled",
    allows: notOff,
    why: "no device plugin would offer the GPUs. Remove it: gpu.mode chooses the plugin.",
  },
  {
    key: "devicePlugin.createRuntimeClass",
    allows: notOn,
    why: "the GPU Operator makes that RuntimeClass, and Helm cannot take it over. Remove it.",
  },
  {
    key: "devicePlugin.pluginPath",
    allows: (value) => /^\/var\/lib\/kubelet\/device-plugins\/?$/.test(String(value)),
    why: "kubelet looks for plugins only in /var/lib/kubelet/device-plugins. Remove it.",
  },
  ...placeGuards("hami", ["nameOverride", "fullnameOverride"], ["namespaceOverride"]),
];

function dependentGuards(stack: Draft): Guard[] {
  const operator = stack.gpu?.operator?.values;
  const { runtimeClassName, nvidiaDriverRoot, nvidiaHookPath } = nvidiaSettings(operator);
  const withCdi = switchAt(operator, "cdi.enabled") !== false;
  const ownJobs = switchAt(valueAt(stack, ROOT), "scheduler.certManager.enabled") === false;
  const follows = "Remove it: it follows gpu.operator.values.";
  return [
    {
      key: "devicePlugin.runtimeClassName",
      // Without CDI, NVIDIA's runtime is the default one.
      allows: oneOf(runtimeClassName, ...(withCdi ? ["nvidia-cdi", "nvidia-legacy"] : [null, ""])),
      why: `GPU pods need the GPU Operator's RuntimeClass, ${runtimeClassName}. ${follows}`,
    },
    {
      key: "devicePlugin.nvidiaDriverRoot",
      applies: withCdi,
      allows: (value) => oneOf(nvidiaDriverRoot, `${nvidiaDriverRoot}/`)(value ?? "/"),
      why: `the driver is under ${nvidiaDriverRoot}. ${follows}`,
    },
    {
      key: "devicePlugin.nvidiaHookPath",
      applies: withCdi && switchAt(operator, "toolkit.enabled") !== false,
      allows: (value) => String(value).startsWith(nvidiaHookPath.replace(/ctk$/, "")),
      why: `the GPU Operator installs it as ${nvidiaHookPath}. ${follows}`,
    },
    {
      key: "scheduler.patch.enabled",
      allows: ownJobs ? notOff : notOn,
      why: "the webhook's certificate comes from either cert-manager or these jobs. Remove it: it follows scheduler.certManager.enabled.",
    },
  ];
}

function* cdiAgrees({ gpu }: Draft): Iterable<Problem> {
  const path = ["devicePlugin", "deviceListStrategy"];
  const operatorCdi = valueAt(gpu?.operator?.values, ["cdi", "enabled"]) !== false;
  const strategy = valueAt(gpu?.hami?.values, path);
  const hamiCdi = strategy === undefined || (typeof strategy === "string" && strategy.startsWith("cdi"));
  const why = "GPU containers start only with CDI on in both the GPU Operator and HAMi, or in neither.";
  if (operatorCdi && !hamiCdi) {
    yield problem([...ROOT, ...path], strategy, `${why} Remove it, or set gpu.operator.values.cdi.enabled to false.`);
  } else if (!operatorCdi && hamiCdi) {
    const remedy = "Remove it, or set gpu.hami.values.devicePlugin.deviceListStrategy to envvar.";
    yield problem(["gpu", "operator", "values", "cdi", "enabled"], false, `${why} ${remedy}`);
  }
}

function* splitCountsHold(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const own = valueAt(stack, ROOT);
  const listed = ownHamiNodes(own);
  if (!listed) {
    yield problem(
      [...ROOT, ...HAMI_NODE_LIST],
      undefined,
      'the device plugin cannot read it. Write JSON text of the form {"nodeconfig": [{"name": …}]}.',
    );
    return;
  }
  const nodes = entries(stack.nodes).flatMap(([index, { name, gpu, state }]) => {
    if (!gpu || (gpu.mode ?? stack.gpu?.mode) !== "hami" || isLeaving({ state })) return [];
    const isWritten = valueAt(asWritten, ["nodes", index, "gpu", "splitCount"]) !== undefined;
    return [
      { name, count: gpu.splitCount, isWritten, inList: listed.find((each) => each.name === name)?.devicesplitcount },
    ];
  });
  const remedy = "Remove it, and set nodes[].gpu.splitCount.";
  const overruled = nodes.find(({ count, isWritten, inList }) => isWritten && (inList ?? count) !== count);
  if (overruled) {
    const why = `its devicesplitcount for ${overruled.name} is not that node's gpu.splitCount, ${overruled.count}.`;
    yield problem([...ROOT, ...HAMI_NODE_LIST], undefined, `${why} Take it out of this list.`);
  }
  const isExternal = Boolean(valueAt(own, ["devicePlugin", "nodeConfiguration", "externalConfigName"]));
  yield* enforce(
    stack,
    [...ROOT, "devicePlugin"],
    [
      {
        key: "deviceSplitCount",
        applies: !isExternal,
        allows: (value) => nodes.every(({ count, inList }) => inList !== undefined || count === Number(value ?? count)),
        why: `each node has a count of its own, which wins over this one. ${remedy}`,
      },
      {
        key: "nodeConfiguration.externalConfigName",
        applies: isExternal && nodes.some(({ isWritten }) => isWritten),
        why: "that ConfigMap would take the place of the nodes' gpu.splitCount. Remove either this or those.",
      },
    ],
  );
}

export function* hamiOverrides(stack: Draft, asWritten: unknown): Iterable<Problem> {
  if (!layersOn(stack).gpu || !gpuModesOn(stack).includes("hami")) return;
  yield* enforce(stack, ROOT, [...GUARDS, ...dependentGuards(stack)]);
  yield* cdiAgrees(stack);
  yield* splitCountsHold(stack, asWritten);
}
