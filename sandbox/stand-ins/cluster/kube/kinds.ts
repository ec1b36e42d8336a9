import { KubeObject, Labels, kind } from "./objects";

export interface Node extends KubeObject {
  readonly spec: { readonly podCIDR?: string };
  readonly status?: {
    readonly capacity?: Labels;
    readonly addresses?: readonly { readonly type: string; readonly address: string }[];
  };
}

export interface Service extends KubeObject {
  readonly spec: { readonly clusterIP?: string };
  readonly status?: { readonly loadBalancer?: { readonly ingress?: readonly { readonly ip?: string }[] } };
}

export interface Secret extends KubeObject {
  readonly data?: Labels;
}

export interface Workload extends KubeObject {
  readonly spec: { readonly replicas?: number };
  readonly status?: {
    readonly observedGeneration?: number;
    readonly desiredNumberScheduled?: number;
    readonly updatedNumberScheduled?: number;
    readonly numberReady?: number;
    readonly updatedReplicas?: number;
    readonly readyReplicas?: number;
  };
}

export const NODE = kind<Node>("v1", "Node");
export const NAMESPACE = kind("v1", "Namespace");
export const SERVICE = kind<Service>("v1", "Service");
export const SECRET = kind<Secret>("v1", "Secret");
export const CONFIG_MAP = kind("v1", "ConfigMap");
export const DAEMON_SET = kind<Workload>("apps/v1", "DaemonSet");
export const DEPLOYMENT = kind<Workload>("apps/v1", "Deployment");
export const CRD = kind("apiextensions.k8s.io/v1", "CustomResourceDefinition");

export function secretText(secret: Secret | undefined, key: string): string | undefined {
  const encoded = secret?.data?.[key];
  return encoded ? Buffer.from(encoded, "base64").toString() : undefined;
}

export function secretData(texts: Labels): Labels {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString("base64")]));
}

export function loadBalancerAddress(service: Service | undefined): string | undefined {
  return service?.status?.loadBalancer?.ingress?.[0]?.ip;
}
