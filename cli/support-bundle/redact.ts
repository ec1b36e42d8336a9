export const REMOVED = "[removed]";

/** Shorter ones would be found all over the logs by chance, and their removal would spell them out. */
const SHORTEST_KNOWN = 5;

const WORDS =
  "pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|private|certificate|secret|host)[-_]?key|key-data";
const SENSITIVE = `[\\w.-]{0,60}(?:${WORDS}|[-_.](?:pass|pwd|auth)|\\bauth)s?`;
const QUOTED = String.raw`\\"(?:(?!\\").)*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;

export function isSensitiveName(name: string): boolean {
  return new RegExp(`${WORDS}|[-_](?:pass|pwd|key)$`, "i").test(name);
}

/** What each match keeps is its first group. */
const PATTERNS: readonly RegExp[] = [
  // A log may have been cut within a key, so neither end is relied on.
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[^]{0,16000}?-----END [A-Z ]*PRIVATE KEY-----|.*)/g,
  /(^|[ \t"']|\\n)[A-Za-z0-9+/]{2,}={0,2}(?=(?:\r?\n.{0,60}|\\n)-----END [A-Z ]*PRIVATE KEY)/gm,
  // Long base64, as in a kubeconfig or a line of a key. A digest is in one case, and a path has few capitals.
  /(^|[^\w+/.-]|\\n)(?=[A-Za-z0-9+/]{60})(?!\/[a-z]+\/(?!(?:[a-z0-9+/]*[A-Z]){6}))(?=[a-z0-9+/]*[A-Z])(?=[A-Z0-9+/]*[a-z])[A-Za-z0-9+/]{60,}={0,2}/gm,
  /()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  // A bootstrap token. Its first half is a name. An Event's name has the same shape, but in hex.
  /\b([a-z0-9]{6}\.)(?![0-9a-f]{16})[a-z0-9]{16}\b/g,
  /(certificate key:?\s+)[0-9a-f]{64}/gi,
  // A record's digest of a file that root alone reads: the rest of it is known, so its password could be guessed.
  /(\t600:\d+:)[0-9a-f]{64}/g,
  /(authorization[\\"' ]*[=:][\\"'[ ]*(?:(?:basic|bearer) +)?)[\w+/=.~-]{8,}/gi,
  /\b((?:Basic|Bearer) )(?=[a-z]*[^a-z\s=])[\w+/=.~-]{8,}/g,
  /(:\/\/)[^\s/@:]*:[^\s/]*(?=@)/g,
  // kubelet logs a whole container when it cannot start it.
  /(EnvVar\{Name:[^,]*,Value:).*?(?=,ValueFrom:)/g,
  /(&Container\{Name:[^,]*,Image:[^,]*,Command:).*?(?=,WorkingDir:)/g,
  new RegExp(
    `((?<![\\w.-])${SENSITIVE}(?:\\\\?["'])?[ \\t]*[=:][ \\t]*)(?!(?:true|false)\\b)(?:${QUOTED}|[^\\s"'{[]\\S*)`,
    "gi",
  ),
  new RegExp(`(--${SENSITIVE} +)(?:${QUOTED}|[^\\s-]\\S*)`, "gi"),
];

function spellings(secret: string): string[] {
  const forms = [secret.trim(), ...secret.split(/\r?\n/).filter((line) => !line.startsWith("-----"))];
  return forms
    .filter((form) => form.length >= SHORTEST_KNOWN)
    .flatMap((form) => [
      form,
      JSON.stringify(form).slice(1, -1),
      encodeURIComponent(form),
      Buffer.from(form).toString("base64"),
    ]);
}

export type Redact = (text: string) => string;

/** Removes the `known` secrets in their usual encodings, and whatever looks like one. */
export function redactor(known: readonly string[]): Redact {
  const literals = [...new Set(known.flatMap(spellings))].sort((a, b) => b.length - a.length);
  return (text) =>
    PATTERNS.reduce(
      (rest, pattern) => rest.replace(pattern, `$1${REMOVED}`),
      literals.reduce((rest, literal) => rest.replaceAll(literal, REMOVED), text),
    );
}
