import { gpuModesOn, layersOn } from "../layer-settings";
import { CHART_KEYS, CHARTS, isOn, LAYER_NAMES } from "../layers";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { DEFAULT_VERSIONS, inWords, SUPPORTED, type VersionKey, within } from "../versions";

interface Requirement {
  /** Where this holds, … */
  readonly given?: readonly [VersionKey, string];
  /** … this must hold too. */
  readonly need: readonly [VersionKey, string];
  readonly says: string;
}

function supports(key: VersionKey, title: string, range: string): Requirement {
  return { need: [key, range], says: `gpuplane supports ${title} ${inWords(range)}` };
}

const SINGLES: readonly Requirement[] = [
  supports("kubernetes", "Kubernetes", SUPPORTED.kubernetes),
  supports("containerd", "containerd", SUPPORTED.containerd),
  supports("kubeVip", "kube-vip", SUPPORTED.kubeVip),
  {
    need: ["kubeVip", "<1.2.2 || >1.2.2"],
    says: "this kube-vip asks for its lease at the address that it has yet to raise",
  },
  { need: ["gatewayApi", "~1.6.1"], says: "gpuplane supports Gateway API 1.6, from 1.6.1" },
  ...CHART_KEYS.map((key) => supports(key, CHARTS[key].title, CHARTS[key].supported)),
];

// From containerd's RELEASES.md.
const CONTAINERD_FOR: Readonly<Record<string, string>> = {
  "1.33": ">=2.0.4",
  "1.34": "~2.0.6 || >=2.1.3",
  "1.35": ">=2.1.5",
  "1.36": ">=2.2.0",
};

// The first release that upstream supports on each Kubernetes. Cilium, cert-manager and HAMi rule out none of these.
const GPU_OPERATOR_FOR = { "1.35": ">=25.10.1", "1.36": ">=26.3.2" };
const NETWORK_OPERATOR_FOR = { "1.34": ">=25.10", "1.35": ">=26.1", "1.36": ">=26.4" };

function byKubernetes(key: VersionKey, name: string, ranges: Readonly<Record<string, string>>): Requirement[] {
  return Object.entries(ranges).map(([minor, range]) => ({
    given: ["kubernetes", minor],
    need: [key, range],
    says: `Kubernetes ${minor} needs ${name} ${range}`,
  }));
}

const PAIRS: readonly Requirement[] = [
  ...byKubernetes("containerd", "containerd", CONTAINERD_FOR),
  ...byKubernetes("gpuOperator", "the GPU Operator", GPU_OPERATOR_FOR),
  ...byKubernetes("networkOperator", "the Network Operator", NETWORK_OPERATOR_FOR),
  {
    given: ["gatewayApi", "*"],
    need: ["cilium", ">=1.20.1"],
    says: "with the Gateway API, Cilium's operator exits before 1.20, and 1.20.0 stops serving Gateways",
  },
];

function inUse(stack: Draft, key: VersionKey): string | undefined {
  const layer = LAYER_NAMES.find((name) => name === key);
  return layer && !isOn(layer, layersOn(stack), gpuModesOn(stack)) ? undefined : stack.versions?.[key];
}

function unmet(stack: Draft, requirements: readonly Requirement[]): Problem[] {
  return requirements.flatMap(({ given, need: [key, range], says }) => {
    const version = inUse(stack, key);
    const cause = given && inUse(stack, given[0]);
    if (!version || within(version, range) || (given && !(cause && within(cause, given[1])))) return [];
    const because = given ? `, and versions.${given[0]} is ${cause}` : "";
    return [problem(["versions", key], version, `${says}${because}. Choose one such as ${DEFAULT_VERSIONS[key]}.`)];
  });
}

export function* versionsGoTogether(stack: Draft): Iterable<Problem> {
  const unsupported = unmet(stack, SINGLES);
  yield* unsupported;
  yield* unmet(stack, PAIRS).filter(({ path }) => !unsupported.some((each) => each.path[1] === path[1]));
}
