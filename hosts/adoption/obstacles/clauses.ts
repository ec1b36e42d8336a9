// An obstacle is a clause that names its way out, where there is one.
import { show } from "../../../config/problems";

export interface Obstacle {
  readonly node?: string;
  readonly text: string;
}

export type Clauses = readonly (string | false | undefined)[];

export function obstacles(clauses: Clauses, node?: string): Obstacle[] {
  return clauses.flatMap((text) => (text ? [{ node, text }] : []));
}

export function mismatch(key: string, wanted: unknown, live: unknown): string | false {
  return wanted !== live && `${key} is ${String(wanted)}, but the cluster has ${show(live) ?? "none"}`;
}
