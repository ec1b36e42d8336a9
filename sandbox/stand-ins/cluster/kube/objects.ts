export type Labels = Readonly<Record<string, string>>;

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller: boolean;
}

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly ownerReferences?: readonly OwnerReference[];
}

export interface KubeObject {
  readonly metadata: Metadata;
  readonly status?: object;
}

/** An object to write. Its apiVersion and kind come from the Kind that it is written as. */
export interface Manifest {
  readonly metadata: Metadata;
  readonly [field: string]: unknown;
}

export interface Kind<T extends KubeObject = KubeObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** Never set: it only carries the type of the objects. */
  readonly sample?: T;
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime: string;
}

export interface Conditions {
  readonly conditions?: readonly Condition[];
}

export function kind<T extends KubeObject>(apiVersion: string, name: string, plural?: string): Kind<T> {
  return { apiVersion, kind: name, plural: plural ?? `${name.toLowerCase()}s` };
}

export function keyOf({ metadata }: KubeObject): string {
  return `${metadata.namespace ?? ""}/${metadata.name}`;
}

export function find<T extends KubeObject>(
  objects: readonly T[],
  namespace: string | undefined,
  name: string,
): T | undefined {
  return objects.find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
}

export function oldestFirst<T extends KubeObject>(objects: readonly T[]): T[] {
  const rank = (object: T): string => `${object.metadata.creationTimestamp ?? ""} ${keyOf(object)}`;
  return [...objects].sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}

export function ownedBy({ apiVersion, kind }: Kind, { metadata }: KubeObject): OwnerReference[] {
  return [{ apiVersion, kind, name: metadata.name, uid: metadata.uid ?? "", controller: true }];
}

export function timestamp(date: Date = new Date()): string {
  return date.toISOString().replace(/\.\d+Z$/, "Z");
}

/** Returns a maker of conditions for `object` that keeps the transition times of those that did not flip. */
export function conditionsFor(
  object: KubeObject,
  previous: Conditions | undefined,
): (type: string, holds: boolean, reason: string, message?: string) => Condition {
  return (type, holds, reason, message = "") => {
    const status = holds ? "True" : "False";
    const same = previous?.conditions?.find((old) => old.type === type && old.status === status);
    const lastTransitionTime = same?.lastTransitionTime ?? timestamp();
    return { type, status, reason, message, observedGeneration: object.metadata.generation, lastTransitionTime };
  };
}
