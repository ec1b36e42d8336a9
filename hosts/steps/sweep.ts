import { TOLERATE_ALL } from "../../config/placement";
import { SWEEPER_IMAGE } from "../../mirror/layout";
import { clusterStep, EACH_NODE_SECONDS } from "./cluster";
import type { Step } from "./step";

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
      tolerations: TOLERATE_ALL,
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

export function sweepStep(name: string, leftovers: Leftovers, offlineOrLost: readonly string[] = []): Step {
  const { namespace, podSelector = "", objects = [], nodeKeys = "", hostPaths } = leftovers;
  return clusterStep(
    name,
    "sweep",
    {
      OFFLINE_OR_LOST: offlineOrLost,
      NAMESPACE: namespace,
      POD_SELECTOR: podSelector,
      OBJECTS: objects,
      NODE_KEYS: nodeKeys,
      SWEEPER_MANIFEST: hostPaths ? JSON.stringify(sweeperPod(name, hostPaths)) : "",
    },
    EACH_NODE_SECONDS,
  );
}
