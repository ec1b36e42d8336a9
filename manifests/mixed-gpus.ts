// The admission rules of a cluster with GPU nodes in both modes. HAMi's scheduler knows only HAMi's nodes, and the
// default one would take their slices for cards. So a pod's choice of nodes decides whether HAMi's webhook sees it.
import { GPU_MODE_LABEL, HOSTNAME_LABEL, type MixedGpus, type ModeLabels, NEUTRAL_LABELS } from "../config/gpu-modes";
import { NAMESPACES } from "../config/layers";
import { NVIDIA_PLUGIN_DAEMONSET, NVIDIA_PLUGIN_POLICY } from "../config/placement";
import { cel, denyingPolicy, named } from "./admission";
import type { KubernetesObject } from "./object";

export const NEW_PODS = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }];

const SELECTOR = "object.spec.?nodeSelector.orValue({})";
const TERMS =
  "object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])";
const REQUIREMENTS = "(term.?matchExpressions.orValue([]) + term.?matchFields.orValue([]))";

/** Whether the pod's node name, selector or required affinity lets it run only on nodes with one of these labels. */
function confinedBy(labels: ModeLabels["whole"]): string {
  const key = `(r.key == "metadata.name" ? ${cel(HOSTNAME_LABEL)} : r.key)`;
  const requires = `r.operator == "In" && r.?values.orValue([]).all(value, value in own[?${key}].orValue([]))`;
  const ways = [
    `object.spec.?nodeName.orValue("") in own[${cel(HOSTNAME_LABEL)}]`,
    `${SELECTOR}.exists(key, key in own && object.spec.nodeSelector[key] in own[key])`,
    `size(${TERMS}) > 0 && ${TERMS}.all(term, ${REQUIREMENTS}.exists(r, ${requires}))`,
  ];
  // A webhook's condition has no variables, and the lists may be long.
  return `[${cel(labels)}].exists(own, ${ways.join(" || ")})`;
}

/** The `matchConditions` of HAMi's webhook, for which its chart has no value. */
export function webhookConditions({ labels }: MixedGpus): object[] {
  return named({ "gpuplane-not-for-whole-nodes": `!${confinedBy(labels.whole)}` });
}

interface Rules {
  readonly variables: readonly object[];
  readonly validations: readonly object[];
}

/** For GPU pods. `isSlice` and `hasHamiScheduler` are expressions, and `missed` is said where the webhook should have acted. */
export function mixedRules(labels: ModeLabels, isSlice: string, hasHamiScheduler: string, missed: string): Rules {
  const chooses = (key: string): string => `!(${key} in ${cel(NEUTRAL_LABELS)})`;
  const [whole, hami] = [`${GPU_MODE_LABEL}: whole`, `${GPU_MODE_LABEL}: hami`];
  return {
    variables: named({
      whole: confinedBy(labels.whole),
      hami: confinedBy(labels.hami),
      chooses: `${SELECTOR}.exists(key, ${chooses("key")}) || ${TERMS}.exists(term, ${REQUIREMENTS}.exists(r, ${chooses("r.key")}))`,
      slice: isSlice,
    }),
    validations: [
      {
        expression: `!variables.whole || !variables.slice`,
        message: `This pod asks for a slice of a GPU, on nodes that give out whole cards. Limit only nvidia.com/gpu, or select ${hami}.`,
      },
      {
        expression: `!variables.whole || !(${hasHamiScheduler})`,
        message:
          "This pod selects nodes that give out whole cards, which HAMi's scheduler does not know. " +
          `Remove its schedulerName. If it has none, take the label ${GPU_MODE_LABEL} off a node, so that the next pulumi up mends HAMi's webhook.`,
      },
      {
        expression: "variables.whole || variables.hami || variables.slice || !variables.chooses",
        message: `This pod asks for a GPU, and the nodes that it selects may be in either GPU mode. Add ${whole} or ${hami} to its nodeSelector.`,
      },
      {
        expression: `variables.whole || ${hasHamiScheduler}`,
        message: `${missed} For a node without HAMi, add ${whole} to its nodeSelector.`,
      },
    ],
  };
}

/**
 * The GPU Operator erases our label from a node whenever NFD knows of no GPU there, and then sets it to true.
 * This keeps its plugin from starting beside HAMi's until a run has put the label right.
 */
export function nvidiaPluginAdmission({ nodes }: MixedGpus): KubernetesObject[] {
  const onHamiNode = `${TERMS}.exists(term, term.?matchFields.orValue([]).exists(r, r.values.exists(name, name in ${cel(nodes.hami)})))`;
  return denyingPolicy(NVIDIA_PLUGIN_POLICY, {
    matchConstraints: {
      resourceRules: NEW_PODS,
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": NAMESPACES.gpuOperator } },
      objectSelector: { matchLabels: { app: NVIDIA_PLUGIN_DAEMONSET } },
    },
    validations: [
      {
        expression: `!${onHamiNode}`,
        message: "HAMi's device plugin serves this node. Run `pulumi up`, which puts the node's labels right.",
      },
    ],
  });
}
