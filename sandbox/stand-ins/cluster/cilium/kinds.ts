import { Service } from "../kube/kinds";
import { KubeObject, Labels, kind } from "../kube/objects";
import { Selector } from "../kube/selectors";

export interface L2Policy extends KubeObject {
  readonly spec: {
    readonly loadBalancerIPs?: boolean;
    readonly interfaces?: readonly string[];
    readonly nodeSelector?: Selector;
    readonly serviceSelector?: Selector;
  };
}

export const L2_POLICY = kind<L2Policy>(
  "cilium.io/v2alpha1",
  "CiliumL2AnnouncementPolicy",
  "ciliuml2announcementpolicies",
);

/** What a `serviceSelector` is matched against. */
export function selectableLabels({ metadata }: Service): Labels {
  return {
    ...metadata.labels,
    "io.kubernetes.service.namespace": metadata.namespace ?? "",
    "io.kubernetes.service.name": metadata.name,
  };
}
