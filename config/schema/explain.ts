import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";
import { type Path, valueAt } from "../../lib/merge";
import { formatPath, problem, type Problem } from "../problems";
import { SECRET_KEYS } from "../secrets";
import { stackSchema } from ".";
import { OWN_KEYS } from "./node-groups";
import { fieldsOf, itemOf, schemaAt } from "./walk";

export interface StackKey {
  /** An item of a list is index 0. */
  readonly path: Path;
  /** `nodes[].gpu.model`. */
  readonly name: string;
  readonly schema: z.ZodType;
}

/** Every key at every depth, in the order of the schema. */
export function stackKeys(schema: z.ZodType = stackSchema, parent: Path = []): StackKey[] {
  const item = itemOf(schema);
  if (item) return stackKeys(item, [...parent, 0]);
  return [...fieldsOf(schema)].flatMap(([key, field]) => {
    const path = [...parent, key];
    return [{ path, name: formatPath(path).replaceAll("[0]", "[]"), schema: field }, ...stackKeys(field, path)];
  });
}

const SECRETS = Object.keys(SECRET_KEYS);

/** Letter case and punctuation are the commonest slips, so they cost nothing. */
function plain(key: string): string {
  return key.toLowerCase().replace(/[^a-z0-9]/g, "");
}

function nearest(key: string, candidates: readonly string[]): { name: string; edits: number } {
  const best = closest(plain(key), candidates.map(plain));
  return { name: candidates.find((name) => plain(name) === best) ?? best, edits: distance(plain(key), best) };
}

function advice(parent: Path, key: string): string {
  const siblings = [...fieldsOf(schemaAt(stackSchema, parent)).keys()];
  const { name, edits } = nearest(key, parent.length === 0 ? [...siblings, ...SECRETS] : siblings);
  if (edits === 0) return `Did you mean ${name}?`;
  if (plain(key) === "gpuplane") return "Write the prefix on each section, as in gpuplane:cluster.";

  if (key === "workerBatchSize") return "Its name is now cluster.maxUnavailable.";

  const secret = SECRETS.find((each) => [plain(key), plain(`${parent.at(-1)}${key}`)].includes(plain(each)));
  if (secret) return `It is a secret with a key of its own: pulumi config set --secret ${secret}`;
  if (parent.at(-1) === "ssh" && parent[0] !== "workspaces" && /password/i.test(key))
    return "Hosts are reached with a key, never a password. For sudo, set the secret sudoPassword.";
  const dotted = key.includes(".") && stackKeys().some((each) => each.name === key);
  if (dotted) return "Nest it under its section. `pulumi config set` does that only with --path.";

  const inGroup = parent[0] === "nodeGroups";
  if (inGroup && (parent.length === 2 || (parent[2] === "ssh" && key === "address")) && OWN_KEYS.includes(key)) {
    return "No two machines share it. Write it in an entry of members.";
  }
  if (inGroup && parent.length === 2 && key === "nodes") return "Did you mean members?";
  if (parent.length === 0 && plain(key) === "groups") return "Did you mean nodeGroups?";
  const named = stackKeys().filter((each) => plain(String(each.path.at(-1))) === plain(key));
  // A node's keys are also a group's and a member's: offer those of the form that is in use.
  const near = named.filter((each) => (each.path[0] === "nodeGroups") === inGroup);
  const homes = near.length > 0 ? near : named;
  const elsewhere = homes.length > 0 && homes.length <= 3 ? homes.map((each) => each.name).join(" or ") : undefined;
  if (edits <= Math.max(2, key.length / 3)) return `Did you mean ${name}${elsewhere ? `, or ${elsewhere}` : ""}?`;
  if (elsewhere) return `It belongs at ${elsewhere}; check the indentation.`;
  return `The keys here are ${siblings.join(", ")}.`;
}

function missing(path: Path): Problem {
  const schema = schemaAt(stackSchema, path);
  const needed = [...fieldsOf(schema)].filter(([, field]) => !field.safeParse(undefined).success).map(([key]) => key);
  const add = needed.length > 0 ? `Add it, with ${needed.join(" and ")}.` : "Add it.";
  return problem(path, undefined, `missing. ${add} ${schema?.description ?? ""}`.trim());
}

/** Puts one of zod's issues in the user's terms. The value of an unknown key is never shown: it may be a secret. */
export function explain(issue: z.core.$ZodIssue, input: unknown): Problem[] {
  const path = issue.path as Path;
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => problem([...path, key], undefined, `unknown key. ${advice(path, key)}`));
  }
  if (issue.code === "invalid_key") return [problem(path, undefined, `not a valid key: ${issue.issues[0]?.message}`)];
  const value = valueAt(input, path);
  if (value === undefined) return [missing(path)];
  const wantsText = issue.code === "invalid_union" || (issue.code === "invalid_type" && issue.expected === "string");
  if (wantsText && typeof value === "number") {
    const cause = "YAML read this as a number, which may not be what was typed. Put it in quotes";
    return [problem(path, value, `${cause}: ${issue.message}`)];
  }
  return [problem(path, value, issue.message)];
}
