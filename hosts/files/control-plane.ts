import type { Site } from "../../config/site";
import { mergeOverrides } from "../../lib/merge";
import { type HostFile, yamlFile } from "./host-file";

export const AUDIT_LOGS = "/var/log/kubernetes/audit";
const AUDIT_CONFIG = "/etc/gpuplane/audit";

/** Forward secrecy and authenticated encryption only. TLS 1.3's suites are not configurable. */
export const CIPHER_SUITES = ["ECDSA", "RSA"].flatMap((key) =>
  ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256"].map(
    (cipher) => `TLS_ECDHE_${key}_WITH_${cipher}`,
  ),
);

/** Who did what, and never a body, which may hold a secret. The cluster's own polling would bury the rest. */
export const AUDIT_POLICY: HostFile = yamlFile(
  `${AUDIT_CONFIG}/policy.yaml`,
  [
    {
      apiVersion: "audit.k8s.io/v1",
      kind: "Policy",
      omitStages: ["RequestReceived"],
      rules: [
        { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
        {
          level: "None",
          resources: [
            { group: "coordination.k8s.io", resources: ["leases"] },
            { group: "", resources: ["events"] },
            { group: "events.k8s.io" },
          ],
        },
        { level: "Metadata", resources: [{ group: "", resources: ["secrets"] }] },
        {
          level: "None",
          verbs: ["get", "list", "watch"],
          userGroups: ["system:nodes", "system:serviceaccounts:kube-system"],
        },
        {
          level: "None",
          verbs: ["get", "list", "watch"],
          users: ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"],
        },
        { level: "Metadata" },
      ],
    },
  ],
  "restart-kube-apiserver",
);

interface Component {
  readonly extraArgs: readonly { readonly name: string; readonly value: string }[];
  readonly extraVolumes?: readonly object[];
  readonly certSANs?: readonly string[];
}

/** Sorted, so that the order of keys in the stack file restarts nothing. */
function withArgs(ours: Readonly<Record<string, string>>, sites: Site["cluster"]["apiServerArgs"]): Component {
  const merged = Object.entries(mergeOverrides({ profiling: "false", ...ours }, sites));
  return {
    extraArgs: merged.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, value]) => ({ name, value: String(value) })),
  };
}

function volume(name: string, path: string, readOnly: boolean): object {
  return { name, hostPath: path, mountPath: path, readOnly, pathType: "DirectoryOrCreate" };
}

export function certificateNames({ cluster }: Site): string[] {
  return [...new Set([cluster.apiAddress, cluster.apiName, ...cluster.certificateNames.toSorted()])];
}

/** The sections of kubeadm's ClusterConfiguration that make one static pod each. */
export function controlPlaneComponents(site: Site): Record<"apiServer" | "controllerManager" | "scheduler", Component> {
  const { cluster } = site;
  const apiServer = {
    "encryption-provider-config": "/etc/kubernetes/pki/encryption.yaml",
    "audit-policy-file": AUDIT_POLICY.path,
    "audit-log-path": `${AUDIT_LOGS}/audit.log`,
    "audit-log-maxage": "30",
    "audit-log-maxbackup": "10",
    "audit-log-maxsize": "100",
    "tls-cipher-suites": CIPHER_SUITES.join(","),
  };
  return {
    apiServer: {
      certSANs: certificateNames(site),
      ...withArgs(apiServer, cluster.apiServerArgs),
      extraVolumes: [volume("audit-config", AUDIT_CONFIG, true), volume("audit-logs", AUDIT_LOGS, false)],
    },
    controllerManager: withArgs({ "terminated-pod-gc-threshold": "5000" }, cluster.controllerManagerArgs),
    scheduler: withArgs({}, cluster.schedulerArgs),
  };
}
