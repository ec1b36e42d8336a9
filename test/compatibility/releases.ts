import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { valid } from "semver";
import { parseStackFile } from "../../config/stack-file";

/** What a release's folder holds. */
export const FILES = {
  stack: "stack.yaml",
  state: "state.json",
  records: "records",
  backup: "backup.age",
  lock: "lock.json",
} as const;

export const BACKUP_PASSPHRASE = "compatibility";

export interface StateResource {
  urn: string;
  type: string;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
}

export interface State {
  deployment: { resources: StateResource[]; pending_operations?: unknown[]; secrets_providers?: unknown };
}

export const nameOf = (urn: string) => urn.slice(urn.lastIndexOf("::") + 2);

export class Release {
  constructor(readonly version: string) {}

  path(...parts: string[]) {
    return join(__dirname, this.version, ...parts);
  }

  text(...parts: string[]) {
    return readFileSync(this.path(...parts), "utf8");
  }

  site() {
    return parseStackFile(readFileSync(this.path(FILES.stack)), FILES.stack);
  }

  state(): State {
    return JSON.parse(this.text(FILES.state));
  }

  /** One host's records, by step. */
  records(node: string) {
    const steps = readdirSync(this.path(FILES.records, node));
    return Object.fromEntries(steps.map((step) => [step, this.text(FILES.records, node, step)]));
  }
}

/** Every release that is kept. `describe.each` fails on an empty list. */
export function releases() {
  return readdirSync(__dirname)
    .filter((name) => valid(name))
    .map((version) => new Release(version));
}
