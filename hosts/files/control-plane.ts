import { posix } from "node:path";
import {
  argumentPaths,
  type ComponentName,
  CONTROL_PLANE_LOGS,
  ENCRYPTION_CONFIG,
  isInside,
  isSharedFolder,
  PKI,
} from "../../config/argument-paths";
import type { Site } from "../../config/site";
import { sortKeys } from "../../lib/collections";
import { mergeOverrides } from "../../lib/merge";
import { type HostFile, yamlFile } from "./host-file";

export const AUDIT_LOGS = `${CONTROL_PLANE_LOGS}/audit`;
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

interface Volume {
  readonly name: string;
  readonly hostPath: string;
  readonly mountPath: string;
  readonly readOnly: boolean;
  readonly pathType: "DirectoryOrCreate" | "File";
}

interface Component {
  readonly extraArgs: readonly { readonly name: string; readonly value: string }[];
  readonly extraVolumes?: readonly Volume[];
  readonly certSANs?: readonly string[];
}

/** Sorted, so that the order of keys in the stack file restarts nothing. */
function withArgs(ours: Readonly<Record<string, string>>, sites: Site["cluster"]["apiServerArgs"]): Component {
  const merged = Object.entries(mergeOverrides({ profiling: "false", ...ours }, sites));
  return {
    extraArgs: merged.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, value]) => ({ name, value: String(value) })),
  };
}

function volume(
  name: string,
  path: string,
  readOnly: boolean,
  pathType: Volume["pathType"] = "DirectoryOrCreate",
): Volume {
  return { name, hostPath: path, mountPath: path, readOnly, pathType };
}

const TRUST_STORES = [
  ...["/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs"],
  ...["/etc", "/usr/share", "/usr/local/share"].map((folder) => `${folder}/ca-certificates`),
];
const KUBEADM_MOUNTS: Readonly<Record<ComponentName, readonly string[]>> = {
  apiServer: [PKI, ...TRUST_STORES],
  controllerManager: [PKI, ...TRUST_STORES, "/etc/kubernetes/controller-manager.conf"],
  scheduler: ["/etc/kubernetes/scheduler.conf"],
};

/** Adds what the site's arguments name. A folder where it can be, so that a replaced file is seen. */
function withVolumes(
  site: Site,
  component: ComponentName,
  ours: readonly Volume[] = [],
): Pick<Component, "extraVolumes"> {
  const volumes = [...ours];
  const named = argumentPaths(sortKeys(site.cluster[`${component}Args`]));
  // Those to write in come first, since they serve for reading too.
  for (const { argument, path, writesIn } of named.toSorted((a, b) => Number(!a.writesIn) - Number(!b.writesIn))) {
    const [file, folder] = [posix.resolve(path), writesIn ?? posix.resolve(path, "..")];
    const usable = volumes.filter(({ readOnly }) => !writesIn || !readOnly).map(({ hostPath }) => hostPath);
    const mounted = [...usable, ...(writesIn ? [] : KUBEADM_MOUNTS[component])];
    if (mounted.some((each) => isInside(file, each))) continue;
    const name = `site-${volumes.length - ours.length + 1}-${argument}`.slice(0, 63).replace(/-+$/, "");
    const isShallow =
      posix.dirname(folder) === "/" || isSharedFolder(folder) || mounted.some((each) => isInside(each, folder));
    const alone = !writesIn && (isShallow || isInside(folder, PKI));
    volumes.push(alone ? volume(name, file, true, "File") : volume(name, folder, !writesIn));
  }
  return volumes.length > 0 ? { extraVolumes: volumes } : {};
}

export function certificateNames({ cluster }: Site): string[] {
  return [...new Set([cluster.apiAddress, cluster.apiName, ...cluster.certificateNames.toSorted()])];
}

/** The sections of kubeadm's ClusterConfiguration that make one static pod each. */
export function controlPlaneComponents(site: Site): Record<ComponentName, Component> {
  const { cluster } = site;
  const apiServer = {
    "encryption-provider-config": ENCRYPTION_CONFIG,
    "audit-policy-file": AUDIT_POLICY.path,
    "audit-log-path": `${AUDIT_LOGS}/audit.log`,
    "audit-log-maxage": "30",
    "audit-log-maxbackup": "10",
    "audit-log-maxsize": "100",
    "tls-cipher-suites": CIPHER_SUITES.join(","),
    // Or it waits for watches, which never end, until kubelet kills it after 30 s.
    "shutdown-watch-termination-grace-period": "10s",
  };
  return {
    apiServer: {
      certSANs: certificateNames(site),
      ...withArgs(apiServer, cluster.apiServerArgs),
      ...withVolumes(site, "apiServer", [
        volume("audit-config", AUDIT_CONFIG, true),
        volume("audit-logs", AUDIT_LOGS, false),
      ]),
    },
    controllerManager: {
      ...withArgs({ "terminated-pod-gc-threshold": "5000" }, cluster.controllerManagerArgs),
      ...withVolumes(site, "controllerManager"),
    },
    scheduler: { ...withArgs({}, cluster.schedulerArgs), ...withVolumes(site, "scheduler") },
  };
}
