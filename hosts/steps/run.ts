import { COMMAND_LINE } from "../ssh/as-root";

/** Carries a revision on Kubernetes objects, as the command line does on steps. */
export const REVISION_ANNOTATION = "gpuplane.io/revision";

/** Whether and why a step runs: all that is observed, kept apart from its script. */
export interface Run {
  /** A new one makes the step run. Its first word is one of `INTENTS`. */
  readonly revision: string;
  /**
   * `unsurveyed`: nothing is known of the host, so only edits to the stack file may show.
   * `spent`: a step that acts only when this very run asks for it, and this run does not.
   * `away`: the host must not be contacted, not even when the resource is deleted.
   */
  readonly hold?: "unsurveyed" | "spent" | "away";
}

export type Verb = "create" | "update" | "delete";

/** The node's name is there for whoever reads an error or the state; the script does not use it. */
export function commandLine(verb: Verb, revision: string, node: string): string {
  return `${COMMAND_LINE} ${verb} ${revision} ${node}`;
}

export function parseCommandLine(line: string): { revision: string; node: string } | undefined {
  const [, revision, node] = line.startsWith(`${COMMAND_LINE} `) ? line.slice(COMMAND_LINE.length + 1).split(" ") : [];
  return revision && node ? { revision, node } : undefined;
}

/** What a step passed to `result`; empty if it passed nothing. */
export function resultOf(stdout: string | undefined): string {
  return stdout?.split("\n--- gpuplane result\n")[1]?.trim() ?? "";
}
