import { nameList } from "../../lib/lists";
import { switchAt } from "../chart-settings";
import { gpuModesOn, layersOn, NEEDS } from "../layer-settings";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { isLeaving, MELLANOX } from "../topology";
import { entries, presentNodes } from "./rule";

export function* layersHaveWhatTheyNeed(stack: Draft): Iterable<Problem> {
  const on = layersOn(stack);
  for (const layer of Object.keys(NEEDS) as (keyof typeof NEEDS)[]) {
    for (const needed of NEEDS[layer].filter((each) => on[layer] && !on[each])) {
      const remedy = `Turn ${needed} on, or remove this key so that ${layer} follows it.`;
      yield problem([layer, "enabled"], true, `it cannot work while ${needed}.enabled is false. ${remedy}`);
    }
  }
  const connectX = presentNodes(stack).find((node) => node.rdma?.vendor === MELLANOX);
  if (stack.rdma?.enabled && connectX && !on.networkOperator) {
    const why = `${connectX.name ?? "a node"} has a ConnectX NIC, which only the Network Operator serves, and networkOperator.enabled is false.`;
    yield problem(["rdma", "enabled"], true, `${why} Turn it on, or remove this key.`);
  }
}

export function* hamiCanRun(stack: Draft): Iterable<Problem> {
  const on = layersOn(stack);
  if (!on.gpu || !gpuModesOn(stack).includes("hami")) return;
  if (!on.certManager) {
    const why = "HAMi's webhook gets its certificate from cert-manager, and certManager.enabled is false.";
    const own = entries(stack.nodes).find(([, node]) => node.gpu?.mode === "hami" && !isLeaving(node));
    yield problem(
      [...(own ? ["nodes", own[0]] : []), "gpu", "mode"],
      "hami",
      `${why} Turn it on, or use the mode whole.`,
    );
  }
}

export function* canaryCanWork(stack: Draft): Iterable<Problem> {
  const canary = stack.gpu?.canary;
  if (!canary || !layersOn(stack).gpu) return;
  const names = presentNodes(stack).flatMap(({ name, gpu }) => (name && gpu ? [name] : []));
  if (!names.includes(canary)) {
    const remedy = names.length > 0 ? `Write one of ${nameList(names)}.` : "Remove it.";
    yield problem(["gpu", "canary"], canary, `no GPU node of the cluster has this name. ${remedy}`);
  }
  if (switchAt(stack.gpu?.operator?.values, "driver.enabled")) {
    const why = "the GPU Operator manages the driver here, and would drain every GPU node to restart it.";
    yield problem(["gpu", "canary"], canary, `${why} Remove this key.`);
  }
}

export function* layersHaveTheirAddresses(stack: Draft): Iterable<Problem> {
  const on = layersOn(stack);
  const addresses = [
    ["loadBalancer", "start", stack.loadBalancer?.start],
    ["loadBalancer", "stop", stack.loadBalancer?.stop],
    ["gateway", "address", stack.gateway?.address],
  ] as const;
  for (const [layer, key] of addresses.filter(([each, , address]) => on[each] && !address)) {
    yield problem(
      [layer, key],
      undefined,
      `missing. Add a free address in network.subnet, or set ${layer}.enabled to false.`,
    );
  }
}
