import { descend, isMapping } from "./merge";
import { ConfigError, isWithin, problem, type Problem } from "./problems";
import { resolveSite } from "./resolve";
import { RULES } from "./rules";
import { type Draft, stackSchema } from "./schema";
import { explain } from "./schema/explain";
import { salvage, withoutBlanks } from "./schema/walk";
import { SECRET_KEYS } from "./secrets";
import type { Site } from "./site";

export { ConfigError } from "./problems";

function withoutSecrets(raw: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(raw).filter(([key]) => !Object.hasOwn(SECRET_KEYS, key)));
}

const MISPLACED_SECRET = `an encrypted value here would be decrypted and shown in previews. Write it in the clear, or remove it. Only these keys take secrets: ${Object.keys(SECRET_KEYS).join(", ")}.`;

/** `secure:` values outside the secret keys. An unknown top-level key is reported as that instead. */
export function misplacedSecrets(raw: Record<string, unknown>): Problem[] {
  const known = Object.entries(raw).filter(([key]) => Object.hasOwn(stackSchema.shape, key));
  return [...descend(Object.fromEntries(known))]
    .filter(([, value]) => isMapping(value) && Object.keys(value).length === 1 && typeof value.secure === "string")
    .map(([path]) => problem(path, undefined, MISPLACED_SECRET));
}

/**
 * `raw` holds the stack's keys without their `gpuplane:` prefix. Throws a `ConfigError` with every problem, those
 * `known` from reading the file included.
 */
export function parseSite(raw: Record<string, unknown>, known: readonly Problem[] = []): Site {
  const input = withoutBlanks(stackSchema, withoutSecrets(raw));
  const parsed = stackSchema.safeParse(input);
  const draft = parsed.data ?? (salvage(stackSchema, input) as Draft);

  // One mistake makes one problem: the earliest stage that sees it knows its cause best.
  const secrets = misplacedSecrets(raw);
  const causes = [...known.filter((each) => each.found !== undefined), ...secrets];
  const malformed = (parsed.error?.issues ?? []).flatMap((issue) => explain(issue, input));
  const conflicts = RULES.flatMap((rule) => [...rule(draft, input)]).filter(
    (each) => each.found !== undefined || !malformed.some((cause) => isWithin(each.path, cause.path)),
  );
  const rest = [...malformed, ...conflicts].filter((each) => !causes.some((cause) => isWithin(each.path, cause.path)));

  const problems = [...known, ...secrets, ...rest];
  if (!parsed.success || problems.length > 0) throw new ConfigError(problems);
  return resolveSite(parsed.data);
}
