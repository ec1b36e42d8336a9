// The fields of Kubernetes objects that diagnosis reads. The API server has already validated them.
import { lastLines } from "../access/hosts";

export type Texts = Readonly<Record<string, string | undefined>>;

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

export interface Resource<Spec = object, Status = object> {
  readonly kind?: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Texts;
    readonly annotations?: Texts;
    readonly creationTimestamp?: string;
    readonly deletionTimestamp?: string;
  };
  readonly spec?: Spec;
  readonly status?: Status & { readonly conditions?: readonly Condition[] };
}

export type KubeNode = Resource<
  { readonly unschedulable?: boolean },
  { readonly allocatable?: Texts; readonly capacity?: Texts; readonly nodeInfo?: Texts }
>;

export interface Container {
  readonly name: string;
  readonly image?: string;
  readonly resources?: { readonly limits?: Texts };
}

interface ContainerState {
  readonly waiting?: { readonly reason?: string; readonly message?: string };
  readonly terminated?: { readonly reason?: string; readonly message?: string; readonly exitCode: number };
}

export interface ContainerStatus {
  readonly name: string;
  readonly ready: boolean;
  readonly state?: ContainerState;
  readonly lastState?: ContainerState;
}

export type Pod = Resource<
  {
    readonly nodeName?: string;
    readonly containers: readonly Container[];
    readonly initContainers?: readonly Container[];
  },
  {
    readonly phase?: string;
    readonly message?: string;
    readonly podIP?: string;
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
  }
>;

export type Workload = Resource<
  {
    readonly replicas?: number;
    readonly selector?: { readonly matchLabels?: Texts };
    readonly template?: { readonly spec: { readonly containers: readonly Container[] } };
  },
  { readonly replicas?: number }
>;

export type Job = Resource<{ readonly parallelism?: number; readonly suspend?: boolean }, { readonly active?: number }>;

export type Quota = Resource<object, { readonly hard?: Texts; readonly used?: Texts }>;

export type Service = Resource<
  {
    readonly type?: string;
    readonly clusterIP?: string;
    readonly externalTrafficPolicy?: string;
    readonly loadBalancerClass?: string;
  },
  { readonly loadBalancer?: { readonly ingress?: readonly { readonly ip?: string }[] } }
>;

export type Lease = Resource<{
  readonly holderIdentity?: string;
  readonly renewTime?: string;
  readonly leaseDurationSeconds?: number;
}>;

export type Route = Resource<
  { readonly rules?: readonly { readonly backendRefs?: readonly { readonly name: string }[] }[] },
  { readonly parents?: readonly { readonly conditions?: readonly Condition[] }[] }
>;

export type Gateway = Resource<
  object,
  { readonly listeners?: readonly { readonly name: string; readonly conditions?: readonly Condition[] }[] }
>;

export type Certificate = Resource<object, { readonly notAfter?: string }>;

export type Policy = Resource<object, { readonly state?: string; readonly reason?: string }>;

export interface KubeEvent {
  readonly involvedObject: { readonly kind?: string; readonly name?: string; readonly namespace?: string };
  readonly reason?: string;
  readonly message?: string;
  readonly lastTimestamp?: string | null;
}

export function itemsOf<T>(json: string): T[] {
  return (JSON.parse(json) as { items?: T[] | null }).items ?? [];
}

export function nameOf({ metadata: { name, namespace } }: Resource): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function named<T extends Resource>(objects: readonly T[] | undefined, name: string): T | undefined {
  return objects?.find((object) => nameOf(object) === name);
}

export function conditionOf(object: Resource | undefined, type: string): Condition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

export function holds(object: Resource | undefined, type: string): boolean {
  return conditionOf(object, type)?.status === "True";
}

export function explanation(condition: Condition | undefined): string {
  return [condition?.reason, condition?.message?.replace(/\.$/, "")].filter(Boolean).join(": ") || "it has no status";
}

export function hasEnded(pod: Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

export function addressOf(service: Service | undefined): string | undefined {
  return service?.status?.loadBalancer?.ingress?.[0]?.ip;
}

/** Why a route carries no traffic, if it does not. */
export function routeTrouble(route: Route | undefined): string | undefined {
  const conditions = (route?.status?.parents ?? []).flatMap((parent) => parent.conditions ?? []);
  return conditions.length === 0 ? "no Gateway has taken it up" : refusalIn(conditions);
}

/** Of a route's or a listener's conditions. */
export function refusalIn(conditions: readonly Condition[]): string | undefined {
  const bad = conditions.find(({ type, status }) => /^(Accepted|ResolvedRefs)$/.test(type) && status !== "True");
  return bad && explanation(bad);
}

export interface PodTrouble {
  readonly kind: "unscheduled" | "image" | "crash" | "unready";
  /** Goes on from the pod's name. */
  readonly text: string;
  /** The one whose log tells more. */
  readonly container?: string;
}

function lastWarning({ metadata }: Pod, events: readonly KubeEvent[], wanted = /./): string | undefined {
  return events
    .filter(({ involvedObject: { name, namespace } }) => name === metadata.name && namespace === metadata.namespace)
    .filter(({ message = "" }) => wanted.test(message))
    .sort((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))
    .at(-1)?.message;
}

function hasCrashed({ ready, state, lastState }: ContainerStatus): boolean {
  const ended = state?.terminated ?? lastState?.terminated;
  return !ready && (state?.waiting?.reason === "CrashLoopBackOff" || (ended !== undefined && ended.exitCode !== 0));
}

/** Why a pod that should be ready is not. */
export function podTrouble(pod: Pod, events: readonly KubeEvent[]): PodTrouble {
  if (!pod.spec?.nodeName) {
    const scheduled = conditionOf(pod, "PodScheduled");
    const why = scheduled ? explanation(scheduled) : "no scheduler has looked at it";
    return { kind: "unscheduled", text: `is not scheduled: ${lastLines(why)}` };
  }
  const containers = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const pulling = containers.find(({ state }) => /Image/.test(state?.waiting?.reason ?? ""))?.state?.waiting;
  if (pulling) {
    const why = lastWarning(pod, events, /^Failed to pull/) ?? pulling.message ?? "";
    return { kind: "image", text: `cannot pull its image: ${lastLines(why)}` };
  }
  const crashed = containers.find(hasCrashed);
  if (crashed) {
    const ended = crashed.state?.terminated ?? crashed.lastState?.terminated;
    const how = [ended?.reason, `status ${ended?.exitCode ?? "unknown"}`, lastLines(ended?.message ?? "")];
    return { kind: "crash", text: `crashes (${how.filter(Boolean).join(", ")})`, container: crashed.name };
  }
  const stuck = containers.find(({ ready }) => !ready);
  const waiting = stuck?.state?.waiting;
  const why = pod.status?.message ?? waiting?.message ?? lastWarning(pod, events) ?? waiting?.reason;
  return {
    kind: "unready",
    text: why ? `is not ready: ${lastLines(why)}` : "is not ready",
    container: waiting ? undefined : stuck?.name,
  };
}
