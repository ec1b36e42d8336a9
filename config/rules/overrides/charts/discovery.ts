// Both of NVIDIA's charts bring Node Feature Discovery. A cluster needs exactly one, which labels the cards by vendor.
import { switchAt } from "../../../chart-settings";
import { layersOn } from "../../../layer-settings";
import type { Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { MELLANOX } from "../../../topology";
import { entries, presentNodes } from "../../rule";
import { enforce, type Guard, is, notOff, notOn } from "../guard";

const PCI = "node-feature-discovery.worker.config.sources.pci";

function labelGuards(classes: readonly string[]): Guard[] {
  const why = "the operators select their nodes by labels that would then be missing.";
  return [
    {
      key: `${PCI}.deviceClassWhitelist`,
      allows: (value) =>
        value === null ||
        classes.every((each) => [value].flat().some((listed) => typeof listed === "string" && listed.startsWith(each))),
      why: `${why} Include "${classes.join('" and "')}".`,
    },
    {
      key: `${PCI}.deviceLabelFields`,
      // The GPU Operator also knows the labels that begin with the class.
      allows: (value) =>
        (classes.includes("02") ? /^vendor$/ : /^(class,)?vendor$/).test(
          [value ?? "vendor"].flat().map(String).sort().join(),
        ),
      why: `${why} Remove it.`,
    },
  ];
}

export function* discoveryOverrides(stack: Draft): Iterable<Problem> {
  const on = layersOn(stack);
  const connectX = on.rdma && on.networkOperator && presentNodes(stack).some(({ rdma }) => rdma?.vendor === MELLANOX);
  const ofGpu = on.gpu && switchAt(stack.gpu?.operator?.values, "nfd.enabled") !== false;
  const ofNetwork =
    on.networkOperator && (switchAt(stack.networkOperator?.values, "nfd.enabled") ?? (connectX && !on.gpu));
  const ofSite = entries(stack.addons).some(([, { name, chart }]) =>
    /node-feature-discovery|nfd/.test(`${name} ${chart}`),
  );
  const needed: Guard = {
    key: "nfd.enabled",
    applies: !ofGpu && !ofNetwork && !ofSite,
    allows: is(true),
    why: "no other Node Feature Discovery runs, and the operator finds its nodes by those labels. Remove it.",
  };
  const labels = labelGuards([...(on.gpu ? ["03"] : []), ...(connectX ? ["02"] : [])]);
  if (on.gpu) yield* enforce(stack, ["gpu", "operator", "values"], ofGpu ? labels : [needed]);
  yield* enforce(
    stack,
    ["networkOperator", "values"],
    [
      ...(connectX && !on.gpu ? [needed] : []),
      {
        key: "nfd.enabled",
        applies: on.networkOperator && ofGpu,
        allows: is(false),
        why: "the GPU Operator already runs Node Feature Discovery, and two would undo each other's labels. Remove it.",
      },
      {
        key: "nfd.deployNodeFeatureRules",
        applies: connectX && ofNetwork,
        allows: notOff,
        why: "without its rule no node is labelled as having a ConnectX NIC. Remove it.",
      },
      {
        key: "nfd.deployNodeFeatureRules",
        applies: on.networkOperator && !ofGpu && !ofNetwork && !ofSite,
        allows: notOn,
        why: "no Node Feature Discovery runs, so the rule's CRD does not exist. Remove it.",
      },
    ],
  );
}
