import { stringify as toToml } from "smol-toml";
import { stringify } from "yaml";
import { memoized } from "../../lib/collections";

/** What a changed file makes necessary. */
export type Action =
  "reload-systemd" | "restart-containerd" | "restart-kubelet" | "restart-kube-apiserver" | "reload-network-manager";

export interface HostFile {
  readonly path: string;
  readonly content: string;
  readonly actions?: readonly Action[];
  /** Files of another group than `always` are written only where the step finds that they apply. */
  readonly group?: string;
}

const HEADER = "# Written by gpuplane. Change the stack file instead: `pulumi up` undoes edits here.\n";

export function managedFile(path: string, lines: readonly string[], ...actions: Action[]): HostFile {
  return { path, content: HEADER + lines.map((line) => `${line}\n`).join(""), actions };
}

export function tomlFile(path: string, settings: object): HostFile {
  return { path, content: `${HEADER}${toToml(settings).trimEnd()}\n` };
}

/** Kubernetes reads YAML 1.1, where `on` and `0755` are not text unless quoted. Most nodes share most documents. */
const toYaml = memoized((document: object) =>
  stringify(document, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false }),
);

export function yamlFile(path: string, documents: readonly object[], ...actions: Action[]): HostFile {
  return { path, content: HEADER + documents.map(toYaml).join("---\n"), actions };
}
