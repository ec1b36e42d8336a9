import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";

/** Shown without a stack trace. */
class UserError extends pulumi.RunError {
  // Pulumi hangs its own promises on an error and then inspects it, which otherwise takes 20 s.
  [inspect.custom](): string {
    return this.message;
  }
}

/** A TypeError is a fault of ours, and keeps its trace. */
export function rethrowForUser(error: unknown): never {
  throw error instanceof Error && !(error instanceof TypeError) ? new UserError(error.message) : error;
}
