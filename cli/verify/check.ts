import type { VerifyCheck } from "../../config/schema/verify";
import type { Get } from "../diagnosis/access/web";
import type { Subject } from "../diagnosis/causes/layers";
import type { Cause } from "../diagnosis/causes/problem";
import type { Snapshot } from "../diagnosis/observe/snapshot";
import type { Testbed } from "./testbed";

export interface Outcome {
  readonly status: "passed" | "failed" | "skipped";
  readonly detail: string;
  readonly remedy?: string;
  /** Where it went wrong, so that a fault elsewhere is not blamed. */
  readonly nodes?: readonly string[];
}

export interface TrustedRoot {
  readonly pem: string;
  readonly source: string;
}

export interface Context {
  readonly snapshot: Snapshot;
  readonly causes: readonly Cause[];
  readonly testbed: Testbed;
  readonly get: Get;
  readonly root: () => Promise<TrustedRoot | undefined>;
}

export interface Check {
  readonly id: VerifyCheck;
  readonly node?: string;
  /** Where to look for the cause if it does not pass, likeliest first. */
  readonly suspects: readonly Subject[];
  readonly run: (context: Context) => Outcome | Promise<Outcome>;
}

export const passed = (detail: string): Outcome => ({ status: "passed", detail });
export const skipped = (detail: string): Outcome => ({ status: "skipped", detail });
export const failed = (detail: string, remedy?: string, nodes?: readonly string[]): Outcome => ({
  status: "failed",
  detail,
  remedy,
  nodes,
});

/** Ends a check from within something that several checks share. */
export class Verdict extends Error {
  constructor(readonly outcome: Outcome) {
    super(outcome.detail);
  }
}

export const NO_API = skipped("no API server answers");
