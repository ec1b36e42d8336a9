const SECRET_NAME = /(?<!by)pass|secret|^secure$|token|auth(?!oriz|entic)|credential|key$|private|_key_|dsn/i;
/** These only say where a Secret is, or name a label. */
const REFERENCE = /^existingSecret|secrets?(Name|Namespace|Ref|KeyRef)$|pullSecrets$|^topologyKey$/i;

/** Whether a free-form setting of this name may hold a secret. */
export function namesSecret(name: string | number): boolean {
  return SECRET_NAME.test(String(name)) && !REFERENCE.test(String(name));
}

/** A private key, or a URL with a password. */
export const SECRET_TEXT = /PRIVATE KEY|:\S*@(?!sha256:)/;
