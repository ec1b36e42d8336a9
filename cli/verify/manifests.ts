import { TOLERATE_ALL } from "../../config/placement";
import { GATEWAY } from "../../manifests/gateway";
import type { KubernetesObject } from "../../manifests/object";

/** On the two objects that a run has outside its namespace. */
export const RUN_LABEL = "gpuplane.io/verify";
export const OWNER_ANNOTATION = "gpuplane.io/verify-owner";
/** No run takes this long. A killed run's pods end by then, and give back their GPUs. */
export const LIFETIME_SECONDS = 3600;
export const WEB_PORT = 8080;

const NOBODY = 65534;

/** A run's name is that of its namespace, its PriorityClass, its service account and its routes' host and path. */
export function scaffolding(run: string, owner: string): object[] {
  const marks = { name: run, labels: { [RUN_LABEL]: "true" }, annotations: { [OWNER_ANNOTATION]: owner } };
  const labels = { ...marks.labels, "pod-security.kubernetes.io/enforce": "restricted" };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { ...marks, labels } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: run, namespace: run } },
    // A test pod must never push a user's pod off its GPU.
    { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: marks, value: 0, preemptionPolicy: "Never" },
  ];
}

export interface TestPod {
  readonly name: string;
  readonly node: string;
  readonly image: string;
  /** Without it the pod sleeps. With it, it serves the run's name at / and under /RUN/, and its own as `pod` in both. */
  readonly web?: boolean;
  /** As a CUDA image under NVIDIA's runtime does, whether or not it was given one. */
  readonly asksForAllCards?: { readonly runtimeClassName: string };
  readonly limits?: Readonly<Record<string, number>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export function testPod(run: string, pod: TestPod): KubernetesObject {
  const { name, node, image, web, asksForAllCards, limits, annotations } = pod;
  const serve = `mkdir /tmp/$0 && echo $0 | tee /tmp/index.html >/tmp/$0/index.html && echo $1 | tee /tmp/pod >/tmp/$0/pod && exec httpd -f -p ${WEB_PORT} -h /tmp`;
  // HAMi refuses `nodeName`, and the scheduler is under test too.
  const onNode = { matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] };
  const container = {
    name: "main",
    image,
    imagePullPolicy: "IfNotPresent",
    command: web ? ["sh", "-c", serve, run, name] : ["sleep", String(LIFETIME_SECONDS)],
    ...(web && { readinessProbe: { tcpSocket: { port: WEB_PORT }, periodSeconds: 1, failureThreshold: 10 } }),
    ...(asksForAllCards && { env: [{ name: "NVIDIA_VISIBLE_DEVICES", value: "all" }] }),
    ...(limits && { resources: { limits } }),
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: run, labels: { app: web ? "web" : "idle" }, annotations },
    spec: {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onNode] } } },
      tolerations: TOLERATE_ALL,
      ...asksForAllCards,
      priorityClassName: run,
      serviceAccountName: run,
      automountServiceAccountToken: false,
      restartPolicy: "Never",
      activeDeadlineSeconds: LIFETIME_SECONDS,
      terminationGracePeriodSeconds: 1,
      securityContext: { runAsNonRoot: true, runAsUser: NOBODY, seccompProfile: { type: "RuntimeDefault" } },
      containers: [container],
    },
  };
}

export function webService(run: string, name: string, type: "ClusterIP" | "LoadBalancer"): KubernetesObject {
  const ports = [{ port: 80, targetPort: WEB_PORT }];
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, namespace: run },
    spec: { type, selector: { app: "web" }, ports },
  };
}

/** With a host name it takes every path; without one, only the run's own. Either way no user's request matches. */
export function webRoute(run: string, name: string, service: string, hostname?: string): KubernetesObject {
  const matches = [{ path: { type: "PathPrefix", value: hostname ? "/" : `/${run}` } }];
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "HTTPRoute",
    metadata: { name, namespace: run },
    spec: {
      parentRefs: [{ ...GATEWAY, sectionName: "https" }],
      ...(hostname && { hostnames: [hostname] }),
      rules: [{ matches, backendRefs: [{ name: service, port: 80 }] }],
    },
  };
}
