import { join } from "node:path";
import { SECRET_KEYS, type SecretKey, type Secrets, type SecureKey } from "../../config/secrets";
import { memoized, oncePer } from "../../lib/collections";
import { sha256 } from "../../lib/digest";
import type { HostFile } from "../files/host-file";
import { assignments, type Parameter, quote, readScript } from "../ssh/shell";

export const ATTACHMENTS = "/var/lib/gpuplane/attachments";

/** Shell text that a host keeps under its digest, so that Pulumi's state need not hold it once for each step and host. */
export interface Attachment {
  readonly digest: string;
  readonly text: string;
}

export function attachment(text: string): Attachment {
  return { digest: sha256(text), text };
}

/** Shell text that reads them in, or ends the script unless each is exactly what the step was planned with. */
export function readingIn(attachments: readonly Attachment[]): string {
  return [
    `for part in ${attachments.map(({ digest }) => digest).join(" ")}; do`,
    `  sha256sum --check --status <<<"$part  ${ATTACHMENTS}/$part" && . "${ATTACHMENTS}/$part" && continue`,
    `  echo "This step's code in ${ATTACHMENTS} is missing or damaged. Run pulumi up again." >&2`,
    "  exit 1",
    "done\n",
  ].join("\n");
}

type Parameters = Readonly<Record<string, Parameter>>;

/** Parameters and files that are long, not secret, and of no use in a diff. Steps may share one. */
export interface Bulk {
  readonly parameters?: Parameters;
  readonly files?: readonly HostFile[];
}

/** One converging shell script with all that it needs. Nothing in it is observed, so a preview needs no host. */
export interface Step {
  /** Names its log and its record on the host. */
  readonly name: string;
  /** Under hosts/shell and without `.sh`, as `withNeeds` gives them. The last one defines `main`. */
  readonly sources: readonly string[];
  readonly parameters: Parameters;
  readonly bulk?: Bulk;
  /** Each that is set reaches the script under its variable's name, and makes the whole script secret. */
  readonly secrets?: readonly (SecretKey | SecureKey)[];
  readonly timeoutSeconds: number;
  /** Steps that change the host they run on take turns; those that only talk to the API do not. */
  readonly changesHost: boolean;
  readonly files?: readonly HostFile[];
  /**
   * Kept in the record. A change to a note named `restart.…`, `drain.…` or `unit.…` costs a restart, a drain or a reload.
   * One named `newPods.…` is a setting that running pods do not get.
   */
  readonly notes?: Readonly<Record<string, string>>;
}

export function digestOf(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 16);
}

const shellFile = memoized((name: string) => {
  const text = readScript(join(__dirname, "..", "shell", `${name}.sh`));
  const needs = [...text.matchAll(/^# needs: (.*)/gm)].flatMap(([, line = ""]) => line.split(" "));
  // Without its comments, so that rewording one re-runs nothing.
  return { needs, code: text.replace(/^[ ]*(#.*)?\n/gm, "") };
});

/** These files, each after those that its `# needs:` lines name. */
export function withNeeds(...names: readonly string[]): string[] {
  const seen = new Set<string>();
  const visit = (name: string): string[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    return [...shellFile(name).needs.flatMap(visit), name];
  };
  return names.flatMap(visit);
}

export function shellSource(names: readonly string[]): string {
  return [...new Set(names)].map((name) => shellFile(name).code).join("");
}

export function secretParametersOf(step: Step, secrets: Secrets): Record<string, string> {
  const variables: Readonly<Record<string, string>> = SECRET_KEYS;
  return Object.fromEntries(
    (step.secrets ?? []).flatMap((key) => (secrets[key] === undefined ? [] : [[variables[key] ?? key, secrets[key]]])),
  );
}

function declaration({ group = "always", path, actions = [], content }: HostFile): string {
  return `declare_file ${quote(group)} ${quote(path)} ${quote(actions.join(",") || "-")} \\\n${quote(content)}\n`;
}

function declarations(files: readonly HostFile[] = []): string {
  return files.map(declaration).join("");
}

const codeOf = memoized((sources: readonly string[]) => attachment(shellSource(["lib/run", ...sources])));
const bulkOf = oncePer(({ parameters = {}, files }: Bulk) => attachment(assignments(parameters) + declarations(files)));

/** The code, then the bulk. Each is made once, however many hosts run it. */
export function attachmentsOf({ sources, bulk }: Step): Attachment[] {
  return bulk ? [codeOf(sources), bulkOf(bulk)] : [codeOf(sources)];
}

/** Of all that a step does, but for its secrets. A host's record holds it as the note `script`. */
export const scriptDigest = oncePer((step: Step) =>
  digestOf([attachmentsOf(step).map(({ digest }) => digest), step.parameters, step.files, step.notes]),
);

/** Nothing runs before the last line, so a script that arrives cut short does nothing. */
function framed(step: Step, lateParameters: Parameters, attachments: string): string {
  const notes = Object.entries({ ...step.notes, ...(step.changesHost && { script: scriptDigest(step) }) }).map(
    ([key, value]) => `  [${quote(key)}]=${quote(value)}\n`,
  );
  return [
    assignments({
      STEP: step.name,
      LOCK: step.changesHost ? "host" : step.name,
      ...step.parameters,
      ...lateParameters,
    }),
    `declare -A NOTES=(\n${notes.join("")})\n`,
    attachments,
    declarations(step.files),
    'run_step "$@" </dev/null\n',
  ].join("");
}

/** Needs nothing on the host. */
export function stepScript(step: Step, lateParameters: Parameters = {}): string {
  const texts = attachmentsOf(step).map(({ text }) => text);
  return framed(step, lateParameters, texts.join(""));
}

/** The same script, for a host that has its attachments. */
export function shortScript(step: Step, lateParameters: Parameters = {}): string {
  return framed(step, lateParameters, readingIn(attachmentsOf(step)));
}
