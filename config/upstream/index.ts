// What the programs and charts take, by name and type. `npm run definitions` writes the JSON files beside this one.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ChartKey } from "../layers";

export type Kind = "text" | "boolean" | "integer" | "number" | "duration" | "quantity" | "address" | "any";
/** A list is written as one item, and a mapping with free keys has the one key `*`. */
export type Shape = Kind | readonly [Shape] | Fields;
export interface Fields {
  readonly [name: string]: Shape;
}

export type Flags = Readonly<Record<string, Kind>>;

export interface Kubernetes {
  readonly kubelet: Fields;
  readonly flags: Readonly<Record<"apiServer" | "controllerManager" | "scheduler", Flags>>;
  /** The value that a gate is locked to, or null. */
  readonly gates: Readonly<Record<string, boolean | null>>;
  readonly admissionPlugins: readonly string[];
  readonly cipherSuites: readonly string[];
}

export interface Containerd {
  readonly config: Fields;
  /** A plugin's name is one of these, a dot and its id. */
  readonly pluginTypes: readonly string[];
}

export interface Chart {
  readonly version: string;
  /** As values.yaml has them. A chart may read more. */
  readonly values: Fields;
  /** Helm checks the values' types against the chart's own schema. */
  readonly hasSchema: boolean;
  /** Dotted paths, each with a release line from which it is gone. */
  readonly removed?: Readonly<Record<string, string>>;
  /** The program's own options, each with the value that sets it, or "". */
  readonly options?: Readonly<Record<string, string>>;
}

export type ChartName = ChartKey | "nfs";

export interface Definitions {
  /** By minor version, like `containerd`. */
  readonly kubernetes: Readonly<Record<string, Kubernetes>>;
  readonly containerd: Readonly<Record<string, Containerd>>;
  readonly charts: Readonly<Record<ChartName, Chart>>;
}

export function definitionsFile(name: keyof Definitions): string {
  return join(__dirname, `${name}.json`);
}

const read = new Map<string, unknown>();

/** Read at the first use, which a site without overrides never makes. */
export function definitions<Name extends keyof Definitions>(name: Name): Definitions[Name] {
  if (!read.has(name)) read.set(name, JSON.parse(readFileSync(definitionsFile(name), "utf8")));
  return read.get(name) as Definitions[Name];
}

export function isList(shape: Shape | undefined): shape is readonly [Shape] {
  return Array.isArray(shape);
}

export function isFields(shape: Shape | undefined): shape is Fields {
  return typeof shape === "object" && !isList(shape);
}
