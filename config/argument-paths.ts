// Which arguments of the control plane's components name something on the host.
import { posix } from "node:path";

export const COMPONENTS = ["apiServer", "controllerManager", "scheduler"] as const;
export type ComponentName = (typeof COMPONENTS)[number];

export const PKI = "/etc/kubernetes/pki";
export const ENCRYPTION_CONFIG = `${PKI}/encryption.yaml`;
/** The one folder that SELinux lets a component write to. */
export const CONTROL_PLANE_LOGS = "/var/log/kubernetes";

export interface ArgumentPath {
  readonly argument: string;
  readonly path: string;
  /** The folder that the component writes to. Absent where it only reads. */
  readonly writesIn?: string;
}

const READS = /(^|-)((ca|cert|key)?file|(kube)?config|certificate|authority|client-key)$|-filepath-/;

function pathsOf(argument: string, value: string): ArgumentPath[] {
  if (argument === "tls-sni-cert-key") {
    return (value.split(":")[0] ?? "").split(",").map((path) => ({ argument, path: path.trim() }));
  }
  if (value === "-" || value.startsWith("/dev/")) return [];
  if (argument.endsWith("-path")) return [{ argument, path: value, writesIn: posix.resolve("/", value, "..") }];
  if (argument.endsWith("-dir")) return [{ argument, path: value, writesIn: posix.resolve("/", value) }];
  return READS.test(argument) ? [{ argument, path: value }] : [];
}

export function argumentPaths(args: Readonly<Record<string, unknown>>): ArgumentPath[] {
  return Object.entries(args).flatMap(([name, value]) => (typeof value === "string" ? pathsOf(name, value) : []));
}

export function isInside(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
}

/** Mounted whole, such a folder would hide the image's own files, or show the component the host's secrets. */
export function isSharedFolder(folder: string): boolean {
  return /^\/(etc(\/(kubernetes(\/manifests)?|gpuplane(\/audit)?|ssl(\/certs)?|pki))?|usr(\/local)?(\/s?bin|\/share)?|s?bin|var(\/lib)?|root)?$/.test(
    folder,
  );
}
