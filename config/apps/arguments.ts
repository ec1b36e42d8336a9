import type { z } from "zod";
import { ConfigError, problem, type Problem } from "../problems";
import { explain } from "../schema/explain";
import { type ClusterProfile, clusterProfile, unpackProfile } from "./profile";

export interface Kind<Settings> {
  /** The stack key whose items have the same form. */
  readonly key: "workspaces" | "routes";
  readonly schema: z.ZodType<Settings>;
  readonly judge: (settings: Settings, cluster?: ClusterProfile) => Iterable<Problem>;
}

/** Checks a component's arguments as the stack file's are, and throws a `ConfigError` with every problem. */
export function parseArguments<Settings>(
  { key, schema, judge }: Kind<Settings>,
  subject: string,
  { cluster: givenCluster, ...given }: { readonly cluster?: unknown; readonly name: string },
): { settings: Settings; cluster?: ClusterProfile } {
  const [parsed, profile] = [schema.safeParse(given), clusterProfile.optional().safeParse(unpackProfile(givenCluster))];
  const malformed = [
    ...(parsed.error?.issues ?? [])
      .flatMap((issue) => explain({ ...issue, path: [key, 0, ...issue.path] }, { [key]: [given] }))
      .map((each) => ({ ...each, path: each.path.slice(2) })),
    ...(profile.error?.issues ?? []).map(({ path, message }) =>
      problem(["cluster", ...path.map(String)], undefined, `${message} Pass the plain value of clusterProfile.`),
    ),
  ];
  if (!parsed.success || !profile.success) throw new ConfigError(malformed, subject);
  const problems = [...judge(parsed.data, profile.data)];
  if (problems.length > 0) throw new ConfigError(problems, subject);
  return { settings: parsed.data, cluster: profile.data };
}
