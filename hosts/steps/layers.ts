import { CA_SECRET } from "../../config/issuer";
import { NAMESPACES, RELEASES } from "../../config/namespaces";
import { GATEWAY_API_KINDS, gatewayApiPath, OPTIONAL_GATEWAY_API_KINDS, SWEEPER_IMAGE } from "../../mirror/layout";
import { clusterStep } from "./cluster";
import { digestOf, type Step } from "./step";

export const HELM_RECORDS_STEP: Step = clusterStep("helm-records", ["lib/grant", "cluster/helm-records"], {
  RELEASES: Object.values(RELEASES).map(({ namespace, name }) => `${namespace} ${name}`),
});

export function gatewayApiStep(bundleUrl: string, version: string): Step {
  return clusterStep("gateway-api", ["lib/observe", "lib/download", "cluster/gateway-api"], {
    BUNDLE_URL: bundleUrl,
    PATHS: GATEWAY_API_KINDS.map((kind) => gatewayApiPath(version, kind)),
    OPTIONAL_PATHS: OPTIONAL_GATEWAY_API_KINDS.map((kind) => gatewayApiPath(version, kind)),
  });
}

export function gpuPluginStep(mode: "whole" | "hami", gpuNodes: readonly string[]): Step {
  return clusterStep("gpu-plugin", ["lib/pods", "cluster/gpu-plugin"], {
    MODE: mode,
    GPU_NODES: gpuNodes,
    OPERATOR_NAMESPACE: NAMESPACES.gpuOperator,
    HAMI_NAMESPACE: NAMESPACES.hami,
  });
}

/** The field at `path` of `object` must match `pattern` as a whole. */
export interface Status {
  readonly object: string;
  readonly path: string;
  readonly pattern: string;
}

export function condition(object: string, type: string, status: string = "True"): Status {
  return { object, path: `{.status.conditions[?(@.type=="${type}")].status}`, pattern: status };
}

export function established(crd: string): Status {
  return condition(`crd/${crd}`, "Established");
}

export function stateReady(object: string): Status {
  return { object, path: "{.status.state}", pattern: "ready" };
}

export function offers(node: string, resource: string): Status {
  const path = `{.status.allocatable.${resource.replaceAll(".", "\\.")}}`;
  return { object: `node/${node}`, path, pattern: "[1-9][0-9]*k?" };
}

export interface Readiness {
  /** Completes "waiting for …". */
  readonly what: string;
  /** Where to look for workloads, and for the cause of a failure. */
  readonly namespace: string;
  /** A release's or a workload's name, or `*` for all in the namespace. */
  readonly workloads?: string;
  readonly statuses?: readonly Status[];
  /** An object that the API must accept in a dry run. */
  readonly admits?: object;
  /** Whatever was applied: when it changes, the wait runs again. */
  readonly applied?: unknown;
  /** On top of the time that every layer gets. */
  readonly extraSeconds?: number;
}

export function readyStep(name: string, readiness: Readiness, readySeconds: number): Step {
  const { what, namespace, workloads = "", statuses = [], admits, applied = "", extraSeconds = 0 } = readiness;
  const seconds = readySeconds + extraSeconds;
  const parameters = {
    WHAT: what,
    NAMESPACE: namespace,
    WORKLOADS: workloads,
    STATUSES: statuses.map((status) => [status.object, status.path, status.pattern].join("\t")),
    ADMITS: admits ? JSON.stringify(admits) : "",
    APPLIED: digestOf(applied),
    READY_SECONDS: seconds,
  };
  return clusterStep(name, ["lib/pods", "cluster/ready"], parameters, seconds + 420);
}

/** What a layer leaves behind that Helm does not know of. */
export interface Leftovers {
  readonly namespace: string;
  /** The pods that must have ended first; all of the namespace when absent. */
  readonly podSelector?: string;
  readonly objects?: readonly string[];
  /** A regular expression for the keys of labels and annotations on Nodes. */
  readonly nodeKeys?: string;
  readonly hostPaths?: readonly string[];
}

function sweeperPod(name: string, hostPaths: readonly string[]): object {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { generateName: `gpuplane-${name}-`, namespace: "kube-system", labels: { app: name } },
    spec: {
      nodeName: "@NODE@",
      // The layer that has gone may be the pod network.
      hostNetwork: true,
      restartPolicy: "OnFailure",
      automountServiceAccountToken: false,
      tolerations: [{ operator: "Exists" }],
      containers: [
        {
          name: "sweep",
          image: SWEEPER_IMAGE,
          command: ["rm", "-rf", ...hostPaths.map((path) => `/host${path}`)],
          securityContext: { privileged: true },
          volumeMounts: [{ name: "host", mountPath: "/host" }],
        },
      ],
      volumes: [{ name: "host", hostPath: { path: "/" } }],
    },
  };
}

export function sweepStep(name: string, leftovers: Leftovers): Step {
  const { namespace, podSelector = "", objects = [], nodeKeys = "", hostPaths } = leftovers;
  return clusterStep(name, ["lib/pods", "cluster/sweep"], {
    NAMESPACE: namespace,
    POD_SELECTOR: podSelector,
    OBJECTS: objects,
    NODE_KEYS: nodeKeys,
    SWEEPER_MANIFEST: hostPaths ? JSON.stringify(sweeperPod(name, hostPaths)) : "",
  });
}

export const ISSUER_KEY_STEP: Step = clusterStep("issuer-key", ["cluster/issuer-key"], {
  CA_NAMESPACE: CA_SECRET.namespace,
  CA_SECRET: CA_SECRET.name,
});

export const DNS_READINESS: Readiness = { what: "CoreDNS", namespace: "kube-system", workloads: "coredns" };
