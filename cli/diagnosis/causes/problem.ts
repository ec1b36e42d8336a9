import { groupBy } from "../../../lib/collections";
import { NEEDS, type Subject } from "./layers";

export interface Problem {
  readonly subject: Subject;
  /** Absent for the cluster as a whole. */
  readonly node?: string;
  readonly found: string;
  readonly remedy: string;
  /** Nothing that the cluster promises is broken yet. */
  readonly warning?: boolean;
  /** Further subjects whose faults would explain this one; not what they need in turn. */
  readonly alsoAfter?: readonly Subject[];
  /** The nodes whose faults would explain this one. Default: its own. */
  readonly through?: readonly string[];
  /** No other fault would explain it: a file or an object is gone. */
  readonly standsAlone?: boolean;
}

export interface Cause extends Problem {
  readonly consequences: readonly Problem[];
}

/** These subjects, and all that they need. */
function withNeeds(subjects: readonly Subject[]): Subject[] {
  return [...new Set(subjects.flatMap((subject) => [subject, ...withNeeds(NEEDS[subject])]))];
}

const UPSTREAM = new Map(Object.entries(NEEDS).map(([subject, needs]) => [subject, withNeeds(needs)]));

/** For each problem, those that it explains directly. They are looked up by place, as there may be thousands. */
function effectsOf(problems: readonly Problem[]): Map<Problem, Problem[]> {
  const effects = new Map(problems.map((problem): [Problem, Problem[]] => [problem, []]));
  const byNode = groupBy(problems, ({ node }) => node ?? "");
  for (const problem of problems.filter(({ standsAlone }) => !standsAlone)) {
    const { subject, node, alsoAfter = [], through = node ? [node] : [] } = problem;
    const upstream = new Set([...(UPSTREAM.get(subject) ?? []), ...alsoAfter]);
    for (const cause of ["", ...through].flatMap((place) => byNode.get(place) ?? [])) {
      if (cause.subject !== subject && upstream.has(cause.subject)) effects.get(cause)?.push(problem);
    }
  }
  return effects;
}

function downstreamOf(cause: Problem, effects: ReadonlyMap<Problem, readonly Problem[]>): Problem[] {
  const found = new Set([cause]);
  for (const each of found) for (const effect of effects.get(each) ?? []) found.add(effect);
  return [...found].slice(1);
}

/** The problems that no other explains, each with what follows from it. The deepest comes first, and warnings last. */
export function firstCauses(problems: readonly Problem[]): Cause[] {
  const depth = ({ subject }: Problem): number => Object.keys(NEEDS).indexOf(subject);
  const effects = effectsOf(problems);
  const explained = new Set([...effects.values()].flat());
  return problems
    .filter((problem) => !explained.has(problem))
    .map((problem) => {
      const consequences = downstreamOf(problem, effects);
      return { ...problem, consequences, warning: [problem, ...consequences].every(({ warning }) => warning) };
    })
    .sort((a, b) => Number(a.warning) - Number(b.warning) || depth(a) - depth(b));
}

export const RUN_UP = "Run `pulumi up`.";
export const REAPPLY = "Run `pulumi up --refresh`, which puts back what was changed in the cluster.";
