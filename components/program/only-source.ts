import { isDeepStrictEqual } from "node:util";
import { SECRET_KEYS, TAKE_SECRETS } from "../../config/secrets";
import { PROJECT } from "../../config/stack-file";

type Settings = Readonly<Record<string, unknown>>;

/**
 * The command and the lock go by the stack file alone, while Pulumi also takes settings from elsewhere.
 * `written` is undefined where the file does not exist.
 */
export function requireOnlySource(file: string, written: Settings | undefined, handedOver: Settings): void {
  const differing = Object.keys({ ...written, ...handedOver }).filter(
    (key) => !Object.hasOwn(SECRET_KEYS, key) && !isSame(written?.[key], handedOver[key]),
  );
  if (differing.length === 0) return;
  const found = written
    ? `Pulumi has other values for ${differing.map((key) => `${PROJECT}:${key}`).join(", ")} than ${file} has`
    : `${file} is not beside Pulumi.yaml`;
  throw new Error(
    `Nothing was changed. ${found}. The gpuplane command and the lock file go by that file alone, so keep every setting ` +
      "in it, and none in Pulumi.yaml, an environment, --config-file or stackConfigDir.",
  );
}

/**
 * Whichever file it came from, a secret in a setting would be in the clear in the state. `secret` has full keys.
 * `settings` is what is left after `extractSecrets`: where that equals the file, no secret is in it.
 */
export function requireNoSecretSettings(secret: readonly string[], written?: Settings, settings: Settings = {}): void {
  const isAccountedFor = (key: string): boolean =>
    Object.hasOwn(SECRET_KEYS, key) || (key in settings && isSame(written?.[key], settings[key]));
  const misplaced = secret.filter(
    (key) => key.startsWith(`${PROJECT}:`) && !isAccountedFor(key.slice(PROJECT.length + 1)),
  );
  if (misplaced.length === 0) return;
  throw new Error(
    `Nothing was changed. Pulumi has a secret in ${misplaced.join(", ")}, and the state would hold it in the clear. ` +
      `Write it in the clear, or remove it. ${TAKE_SECRETS} The last two must be in the stack file itself.`,
  );
}

function isSame(written: unknown, handedOver: unknown): boolean {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  return isDeepStrictEqual(plain(written), plain(handedOver));
}
