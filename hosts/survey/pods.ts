import { z } from "zod";
import { parseJson } from "../../lib/merge";
import { quantity } from "../../lib/quantity";
import { GPU_LIMIT } from "../steps/cluster";
import { words } from "./report";

const toleration = z
  .object({
    key: z.string(),
    operator: z.string(),
    value: z.string(),
    effect: z.string(),
    tolerationSeconds: z.number(),
  })
  .partial();

export interface PodFacts {
  /** `namespace/name`. */
  readonly name: string;
  readonly node: string;
  readonly hasController: boolean;
  /** The Deployment, DaemonSet, StatefulSet or Job that made it, as `namespace/name`. */
  readonly workload?: string;
  readonly usesGpu: boolean;
  readonly usesRdma?: boolean;
  /** The workspace that it is a replica of, if somebody can be at work in it. */
  readonly workspace?: string;
  readonly scheduler?: string;
  /** What its containers request. */
  readonly memoryBytes?: number;
  readonly cpus?: number;
  /** A DaemonSet's pod or a static one, which a drain leaves alone. */
  readonly staysOnNode: boolean;
  readonly isStatic?: boolean;
  readonly hostNetwork?: boolean;
  readonly hasSecondNetwork?: boolean;
  readonly tolerations?: readonly z.infer<typeof toleration>[];
  readonly nodeSelector?: Readonly<Record<string, string>>;
  /** As `namespace/name`. */
  readonly claims?: readonly string[];
}

/** The last one may hold anything, line breaks too. */
const FIELDS = {
  namespace: ".metadata.namespace",
  name: ".metadata.name",
  node: ".spec.nodeName",
  ownerKind: ".metadata.ownerReferences[0].kind",
  owner: ".metadata.ownerReferences[0].name",
  limits: ".spec.containers[*].resources.limits}{.spec.initContainers[*].resources.limits",
  scheduler: ".spec.schedulerName",
  memory: ".spec.containers[*].resources.requests.memory",
  cpu: ".spec.containers[*].resources.requests.cpu",
  workspace: ".metadata.labels.gpuplane\\.io/workspace",
  startedAt: ".status.containerStatuses[*].state.running.startedAt",
  hostNetwork: ".spec.hostNetwork",
  tolerations: ".spec.tolerations",
  nodeSelector: ".spec.nodeSelector",
  claims: ".spec.volumes[*].persistentVolumeClaim.claimName",
  networks: ".metadata.annotations.k8s\\.v1\\.cni\\.cncf\\.io/networks",
};

/** For kubectl's --output. */
export const POD_ROWS = `jsonpath={range .items[*]}{${Object.values(FIELDS).join("}|{")}}{"\\n"}{end}`;

type Row = Record<keyof typeof FIELDS, string>;

function total(quantities: string): number {
  return quantities.split(" ").reduce((sum, each) => sum + quantity(each), 0);
}

function podOf(row: Row): PodFacts {
  const { namespace, ownerKind, owner, limits } = row;
  const json = (text: string): unknown => parseJson(Buffer.from(text));
  const workload = ownerKind === "ReplicaSet" ? owner.replace(/-[^-]*$/, "") : owner;
  return {
    name: `${namespace}/${row.name}`,
    node: row.node,
    hasController: Boolean(ownerKind),
    workload: ["", "Node"].includes(ownerKind) ? undefined : `${namespace}/${workload}`,
    usesGpu: new RegExp(GPU_LIMIT).test(limits),
    usesRdma: limits.includes('"rdma/'),
    workspace: (row.startedAt && row.workspace) || undefined,
    scheduler: row.scheduler,
    memoryBytes: total(row.memory),
    cpus: total(row.cpu),
    staysOnNode: ["DaemonSet", "Node"].includes(ownerKind),
    isStatic: ownerKind === "Node",
    hostNetwork: row.hostNetwork === "true",
    hasSecondNetwork: Boolean(row.networks),
    tolerations: z.array(toleration).safeParse(json(row.tolerations)).data,
    nodeSelector: z.record(z.string(), z.string()).safeParse(json(row.nodeSelector)).data,
    claims: words(row.claims).map((claim) => `${namespace}/${claim}`),
  };
}

export function parsePods(table: string): PodFacts[] {
  const names = Object.keys(FIELDS);
  return table
    .split("\n")
    .map((line) => line.split("|"))
    .filter((fields) => fields.length >= names.length)
    .map((fields) => podOf(Object.fromEntries(names.map((name, index) => [name, fields[index]])) as Row));
}
