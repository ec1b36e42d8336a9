import { isMapping, valueAt } from "../../../../lib/merge";
import { layersOn } from "../../../layer-settings";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { entries } from "../../rule";
import { isQuantity, seconds } from "../formats";
import { enforce, type Guard, is, isEmpty, notOff, oneOf } from "../guard";
import { misfits } from "../shape";
import { CONTAINERD_SOCKET } from "./containerd";
import { gateObjection, releaseOf, TLS_VERSIONS, unknownName } from "./kubernetes";
import { onEveryNode, ROOT } from "./kubelet-of-nodes";
import { resourceSettingsAddUp } from "./kubelet-resources";

const ONLY_FIELDS = "write only the fields of a KubeletConfiguration. Remove it.";
const PROBED = "kubeadm and gpuplane ask 127.0.0.1:10248 whether kubelet is up. Remove it.";
/** A /24. Pods on the host's network make up for the few that Cilium keeps. */
const POD_ADDRESSES = 256;

function clusterGuards(stack: Draft): Guard[] {
  const hasApprover = entries(stack.addons).some(([, { name, chart }]) => `${name} ${chart}`.includes("approver"));
  return [
    { key: "apiVersion", allows: is("kubelet.config.k8s.io/v1beta1"), why: ONLY_FIELDS },
    { key: "kind", allows: is("KubeletConfiguration"), why: ONLY_FIELDS },
    {
      key: "clusterDomain",
      allows: is(stack.cluster?.dnsDomain),
      why: "CoreDNS and the certificates would not follow it. Use cluster.dnsDomain.",
    },
    {
      key: "resolvConf",
      why: "it must be a file that exists on every node, so gpuplane writes it. Use network.dnsServers.",
    },
    {
      key: "staticPodPath",
      allows: is("/etc/kubernetes/manifests"),
      why: "the control plane's own pods would not start. Remove it.",
    },
    {
      key: "cgroupDriver",
      allows: oneOf("systemd", null),
      why: "containerd uses systemd's cgroups, and kubelet must use the same. Remove it.",
    },
    ...["containerRuntimeEndpoint", "imageServiceEndpoint"].map((key) => ({
      key,
      allows: oneOf(null, "", ...["", "unix://", "unix:///var"].map((start) => start + CONTAINERD_SOCKET)),
      why: `containerd listens at unix://${CONTAINERD_SOCKET}. Remove it.`,
    })),
    { key: "healthzPort", allows: oneOf(10248, null), why: PROBED },
    { key: "healthzBindAddress", allows: oneOf("127.0.0.1", "0.0.0.0", "::", null), why: PROBED },
    {
      key: "rotateCertificates",
      allows: notOff,
      why: "nothing else renews kubelet's certificate, so the node would drop out when that expires. Remove it.",
    },
    { key: "registerNode", allows: notOff, why: "a new node would never join. Remove it." },
    { key: "enableServer", allows: notOff, why: "logs and exec would stop working. Remove it." },
    {
      key: "serverTLSBootstrap",
      allows: (value) => value !== true || hasApprover,
      why: "nothing approves kubelet's requests for a certificate, so logs and exec would stop working. Remove it, or add an approver such as kubelet-csr-approver to addons.",
    },
    {
      key: "maxPods",
      applies: layersOn(stack).cilium,
      allows: (value) => !(Number(value) > POD_ADDRESSES || Number(value) < 0),
      why: "a node has a /24 of cluster.podCidr, so pods beyond about 250 would get no address. Write 250 or fewer.",
    },
  ];
}

/** Fields that the struct has as text, and kubelet then looks up. */
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  cpuManagerPolicy: ["none", "static"],
  memoryManagerPolicy: ["None", "Static"],
  topologyManagerPolicy: ["none", "best-effort", "restricted", "single-numa-node"],
  topologyManagerScope: ["container", "pod"],
  hairpinMode: ["promiscuous-bridge", "hairpin-veth", "none"],
  configMapAndSecretChangeDetectionStrategy: ["Get", "Cache", "Watch"],
  "memorySwap.swapBehavior": ["NoSwap", "LimitedSwap"],
  "authorization.mode": ["Webhook", "AlwaysAllow"],
  "logging.format": ["text", "json"],
  tlsMinVersion: TLS_VERSIONS,
};

function exits(unless: string): string {
  return `kubelet does not start unless ${unless}. Fix or remove it.`;
}

/** Each takes a value of the wrong type for right, since that is reported as such. */
function ownGuards(own: Readonly<Record<string, unknown>>): Guard[] {
  const [low, high] = [own.imageGCLowThresholdPercent ?? 80, own.imageGCHighThresholdPercent ?? 85].map(Number);
  const gcFails = Number(low) >= Number(high) || Number(low) < 0 || Number(high) > 100;
  const gc = exits(`imageGCLowThresholdPercent (${low}) is below imageGCHighThresholdPercent (${high}), within 100`);
  const [grace, minimumAge] = [own.shutdownGracePeriod ?? "0s", own.imageMinimumGCAge ?? "2m"];
  return [
    ...Object.entries(CHOICES).map(([key, choices]) => ({
      key,
      allows: oneOf(null, "", ...choices),
      why: `kubelet does not start with it. Write one of ${choices.join(", ")}.`,
    })),
    {
      key: own.imageGCHighThresholdPercent ? "imageGCHighThresholdPercent" : "imageGCLowThresholdPercent",
      applies: gcFails,
      why: gc,
    },
    {
      key: "imageMaximumGCAge",
      allows: (value) => !(seconds(value) > 0 && seconds(value) <= seconds(minimumAge)),
      why: exits("it is longer than imageMinimumGCAge"),
    },
    {
      key: "shutdownGracePeriodCriticalPods",
      allows: (value) => !(seconds(value) > seconds(grace)),
      why: exits("shutdownGracePeriod, of which it is a part, is at least as long"),
    },
    {
      key: "shutdownGracePeriodByPodPriority",
      applies: seconds(grace) > 0,
      allows: (value) => valueAt(value, [0]) === undefined,
      why: exits("shutdownGracePeriod is left out beside it"),
    },
    {
      key: "maxParallelImagePulls",
      allows: (value) => typeof value !== "number" || value === 1 || (value > 1 && own.serializeImagePulls !== true),
      why: exits("it is 1, or above 1 with serializeImagePulls off"),
    },
    {
      key: "containerLogMaxFiles",
      allows: (value) => value === null || !(Number(value) < 2),
      why: exits("it is 2 or more"),
    },
    {
      key: "containerLogMaxSize",
      allows: (value) => value === null || isQuantity(value),
      why: exits("it is a quantity such as 50Mi"),
    },
  ];
}

function* settingsAreSafe(stack: Draft): Iterable<Problem> {
  if (isEmpty(stack.cluster?.kubelet)) return;
  yield* enforce(stack, ROOT, [...clusterGuards(stack), ...ownGuards(stack.cluster?.kubelet ?? {})]);
  yield* resourceSettingsAddUp(stack);
}

function* fieldsAreKnown(stack: Draft): Iterable<Problem> {
  const own = stack.cluster?.kubelet ?? {};
  const release = !isEmpty(own) && releaseOf(stack);
  if (!release) return;
  yield* misfits(own, release.kubelet, ROOT, { program: `the kubelet of ${release.title}` });
  for (const [name, on] of Object.entries(isMapping(own.featureGates) ? own.featureGates : {})) {
    const why = typeof on === "boolean" && gateObjection(name, on, release);
    if (why) yield problem([...ROOT, "featureGates", name], on, why);
  }
  for (const [index, name] of entries<unknown>(Array.isArray(own.tlsCipherSuites) ? own.tlsCipherSuites : [])) {
    const why = unknownName("cipher suite", String(name), release.cipherSuites, "kubelet");
    if (why) yield problem([...ROOT, "tlsCipherSuites", index], name, why);
  }
}

export const kubeletOverrides = onEveryNode(settingsAreSafe);
export const kubeletFieldsAreKnown = onEveryNode(fieldsAreKnown);
