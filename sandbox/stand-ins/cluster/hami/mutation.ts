import { PatchOperation } from "../kube/admission";

const GPU = "nvidia.com/gpu";
const CORES = "nvidia.com/gpucores";
const SHARES = ["nvidia.com/gpumem", "nvidia.com/gpumem-percentage", CORES];

export interface Pod {
  readonly spec: {
    readonly schedulerName?: string;
    readonly nodeName?: string;
    readonly runtimeClassName?: string;
    readonly containers: readonly {
      readonly name: string;
      readonly resources?: { readonly limits?: Readonly<Record<string, string>> };
      readonly securityContext?: { readonly privileged?: boolean };
    }[];
  };
}

export interface MutationSettings {
  readonly schedulerName: string;
  readonly runtimeClassName: string | undefined;
}

/** Sends a pod that asks for a GPU to HAMi's scheduler. Throws for the pods that HAMi denies. */
export function mutate({ spec }: Pod, { schedulerName, runtimeClassName }: MutationSettings): PatchOperation[] {
  if (![undefined, "default-scheduler", schedulerName].includes(spec.schedulerName)) return [];
  const gpuContainers = spec.containers
    .map(({ resources }, index) => ({ index, limits: resources?.limits ?? {} }))
    .filter(({ limits }) => [GPU, ...SHARES].some((name) => name in limits));
  if (gpuContainers.length === 0) return [];
  const privileged = spec.containers.find(({ securityContext }) => securityContext?.privileged);
  if (privileged) throw new Error(`container ${privileged.name} is privileged`);
  if (spec.nodeName) throw new Error("pod has node assigned");

  const add = (path: string, value: unknown): PatchOperation => ({ op: "add", path: `/spec/${path}`, value });
  return [
    add("schedulerName", schedulerName),
    ...(runtimeClassName && !spec.runtimeClassName ? [add("runtimeClassName", runtimeClassName)] : []),
    ...gpuContainers.map(({ index, limits }) => {
      const wholeCard = !SHARES.some((name) => name in limits);
      return add(`containers/${index}/resources/limits`, {
        [GPU]: "1",
        ...(wholeCard && { [CORES]: "100" }),
        ...limits,
      });
    }),
  ];
}
