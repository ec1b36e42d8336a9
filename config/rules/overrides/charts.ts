import { valueAt } from "../../../lib/merge";
import { layersOn } from "../../layer-settings";
import { INFRASTRUCTURE_NAMESPACES } from "../../layers";
import { HAMI_PLUGIN_LABEL } from "../../placement";
import { problem, type Problem } from "../../problems";
import type { Draft } from "../../schema";
import { presentNodes } from "../rule";
import { enforce, type Guard, includes, is, isNot } from "./guard";

function ciliumGuards(stack: Draft): Guard[] {
  const on = layersOn(stack);
  const controlPlanes = presentNodes(stack).filter((node) => node.role !== "worker").length;
  return [
    {
      key: "kubeProxyReplacement",
      allows: (value) => String(value) === "true",
      why: "the cluster has no kube-proxy, so no Service would work. Remove it.",
    },
    {
      key: "ipam.mode",
      allows: is("kubernetes"),
      why: "other modes ignore cluster.podCidr, and may take over the site's own addresses. Remove it.",
    },
    {
      key: "cni.exclusive",
      applies: on.networkOperator,
      allows: is(false),
      why: "Cilium would disable Multus at every start, and new pods would lack their second interface. Remove it.",
    },
    {
      key: "l2announcements.enabled",
      applies: on.l2,
      allows: is(true),
      why: "nothing would announce the addresses. Remove it, or set l2.enabled to false.",
    },
    {
      key: "gatewayAPI.enabled",
      applies: on.gateway,
      allows: is(true),
      why: "nothing would serve the Gateway. Remove it, or set gateway.enabled to false.",
    },
    {
      key: "gatewayAPI.externalTrafficPolicy",
      applies: on.gateway && on.l2,
      allows: isNot("Local"),
      why: "Cilium announces such a Service only from nodes with one of its pods, and a Gateway has none. Remove it.",
    },
    {
      key: "l7Proxy",
      applies: on.gateway,
      allows: isNot(false),
      why: "the Gateway runs in that proxy. Remove it, or set gateway.enabled to false.",
    },
    {
      key: "operator.replicas",
      allows: (value) => Number(value) >= 1 && Number(value) <= controlPlanes,
      why: `each needs a control plane of its own before any worker joins. Write a number from 1 to ${controlPlanes}.`,
    },
  ];
}

function gpuOperatorGuards(hami: boolean): Guard[] {
  const why = hami
    ? "NVIDIA's device plugin and HAMi's would both offer nvidia.com/gpu on one node."
    : "no device plugin would offer the GPUs.";
  return [
    { key: "devicePlugin.enabled", allows: is(!hami), why: `${why} Remove it: gpu.mode chooses the plugin.` },
    {
      key: "cdi.nriPluginEnabled",
      applies: hami,
      allows: isNot(true),
      why: "this deletes the RuntimeClass that HAMi's pods need. Remove it.",
    },
  ];
}

const HAMI_GUARDS: readonly Guard[] = [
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
    key: "scheduler.admissionWebhook.manageNamespaceSelector",
    allows: isNot(false),
    why: "the webhook would also cover the pods that HAMi itself needs. Remove it.",
  },
  {
    key: "scheduler.admissionWebhook.whitelistNamespaces",
    allows: includes(INFRASTRUCTURE_NAMESPACES),
    why: `this replaces our list, and the webhook must skip the pods that HAMi itself needs. Include ${INFRASTRUCTURE_NAMESPACES.join(", ")}.`,
  },
];

function* cdiAgrees({ gpu }: Draft): Iterable<Problem> {
  const path = ["devicePlugin", "deviceListStrategy"];
  const operatorCdi = valueAt(gpu?.operator?.values, ["cdi", "enabled"]) !== false;
  const strategy = valueAt(gpu?.hami?.values, path);
  const hamiCdi = strategy === undefined || (typeof strategy === "string" && strategy.startsWith("cdi"));
  const why = "GPU containers start only with CDI on in both the GPU Operator and HAMi, or in neither.";
  if (operatorCdi && !hamiCdi) {
    yield problem(
      ["gpu", "hami", "values", ...path],
      strategy,
      `${why} Remove it, or set gpu.operator.values.cdi.enabled to false.`,
    );
  } else if (!operatorCdi && hamiCdi) {
    const remedy = "Remove it, or set gpu.hami.values.devicePlugin.deviceListStrategy to envvar.";
    yield problem(["gpu", "operator", "values", "cdi", "enabled"], false, `${why} ${remedy}`);
  }
}

function* canaryHoldsBack(stack: Draft): Iterable<Problem> {
  const why = "the change would reach every node at once. Remove it, or remove gpu.canary.";
  const guard = { allows: is("OnDelete"), why };
  yield* enforce(stack, ["gpu", "operator", "values"], [{ key: "daemonsets.updateStrategy", ...guard }]);
  const applies = stack.gpu?.mode === "hami";
  yield* enforce(stack, ["gpu", "hami", "values"], [{ key: "devicePlugin.updateStrategy.type", applies, ...guard }]);
}

export function* chartOverridesAreSafe(stack: Draft): Iterable<Problem> {
  const on = layersOn(stack);
  if (on.gpu && stack.gpu?.canary) yield* canaryHoldsBack(stack);
  if (on.cilium) yield* enforce(stack, ["cilium", "values"], ciliumGuards(stack));
  if (on.gpu && stack.gpu?.mode) {
    yield* enforce(stack, ["gpu", "operator", "values"], gpuOperatorGuards(stack.gpu.mode === "hami"));
  }
  if (on.gpu && stack.gpu?.mode === "hami") {
    yield* enforce(stack, ["gpu", "hami", "values"], HAMI_GUARDS);
    yield* cdiAgrees(stack);
  }
  const gpuDiscovery = on.gpu && valueAt(stack.gpu?.operator?.values, ["nfd", "enabled"]) !== false;
  yield* enforce(
    stack,
    ["networkOperator", "values"],
    [
      {
        key: "nfd.enabled",
        applies: on.networkOperator && gpuDiscovery,
        allows: is(false),
        why: "the GPU Operator already runs Node Feature Discovery, and two would undo each other's labels. Remove it.",
      },
    ],
  );
}
