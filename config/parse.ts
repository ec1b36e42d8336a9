import { ConfigError } from "./problems";
import { resolveSite } from "./resolve";
import { stackSchema } from "./schema";
import { explain } from "./schema/explain";
import { withoutBlanks } from "./schema/walk";
import { SECRET_KEYS } from "./secrets";
import type { Site } from "./site";

export { ConfigError } from "./problems";

/** `raw` holds the stack's keys without their `gpuplane:` prefix. Throws a `ConfigError` with every problem. */
export function parseSite(raw: Record<string, unknown>): Site {
  const open = Object.fromEntries(Object.entries(raw).filter(([key]) => !Object.hasOwn(SECRET_KEYS, key)));
  const input = withoutBlanks(stackSchema, open);
  const parsed = stackSchema.safeParse(input);
  if (!parsed.success) throw new ConfigError(parsed.error.issues.flatMap((issue) => explain(issue, input)));
  return resolveSite(parsed.data);
}
