import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { z } from "zod";
import { collectSecrets, SECRET_KEYS, type SecretKey, type Secrets } from "../config/secrets";
import { extractSecrets, isSecure, takesSecret } from "../config/secure-values";
import { readStackConfig } from "../config/stack-file";
import { descend } from "../lib/merge";
import { pulumiComplaint } from "../lib/processes";
import { projectOf } from "./project";

const TIME_LIMIT_MS = 60_000;

const PulumiConfig = z.record(
  z.string(),
  z.object({ value: z.string().optional(), objectValue: z.unknown().optional() }),
);

/** The environment wins. Pulumi is asked only when the stack file holds a secret that the environment lacks. */
export async function stackSecrets(file: string, stackName: string | undefined): Promise<Secrets> {
  const { secrets, problem } = await availableSecrets(file, stackName);
  if (problem) throw new Error(problem);
  return secrets;
}

/** For commands that must work without the stack's state: what could be had, and why the rest could not. */
export async function availableSecrets(
  file: string,
  stackName: string | undefined,
): Promise<{ secrets: Secrets; problem?: string }> {
  const fromEnvironment = collectSecrets((key) => process.env[SECRET_KEYS[key]]);
  const written = readStackConfig(readFileSync(file), basename(file));
  const wanted = (Object.keys(SECRET_KEYS) as SecretKey[]).filter(
    (key) => written[key] !== undefined && !fromEnvironment[key],
  );
  const hasNested = [...descend(written)].some(([path, value]) => isSecure(value) && takesSecret(path));
  if (wanted.length === 0 && !hasNested) return { secrets: fromEnvironment };
  try {
    const config = await askPulumi(["config", "--config-file", resolve(file)], file, stackName, PulumiConfig);
    const sections = Object.keys(written).map((key) => [key, config[`gpuplane:${key}`]?.objectValue] as const);
    const nested = extractSecrets(written, Object.fromEntries(sections)).secrets;
    return { secrets: { ...collectSecrets((key) => config[`gpuplane:${key}`]?.value), ...nested, ...fromEnvironment } };
  } catch (error) {
    // Whatever needs one of the nested ones says so.
    if (wanted.length === 0) return { secrets: fromEnvironment };
    const problem =
      `${file} holds ${wanted.join(", ")}, which only Pulumi can decrypt, and \`pulumi config\` failed: ` +
      `${(error as Error).message}\nLog in to the stack's backend and set PULUMI_CONFIG_PASSPHRASE, ` +
      `or set ${wanted.map((key) => SECRET_KEYS[key]).join(", ")}.`;
    return { secrets: fromEnvironment, problem };
  }
}

/** With their secrets in the clear. */
export function stackOutputs(file: string, stackName: string | undefined): Promise<Record<string, unknown>> {
  return askPulumi(["stack", "output"], file, stackName, z.record(z.string(), z.unknown()));
}

/** A file's name says which stack Pulumi would take it for. */
export function stackNameOf(file: string, stackName: string | undefined): string | undefined {
  return stackName ?? /^Pulumi\.(.+)\.ya?ml$/.exec(basename(file))?.[1];
}

// Nothing of stdout may reach an error: it holds the secrets.
function askPulumi<T>(words: string[], file: string, stackName: string | undefined, shape: z.ZodType<T>): Promise<T> {
  const stack = stackNameOf(file, stackName);
  const command = [...words, "--json", "--show-secrets", "--non-interactive"];
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  return new Promise((done, fail) => {
    const options = { cwd: projectOf(file), env, timeout: TIME_LIMIT_MS, maxBuffer: 2 ** 26 };
    execFile("pulumi", stack ? [...command, "--stack", stack] : command, options, (error, stdout, stderr) => {
      if (error?.code === "ENOENT") return fail(new Error("pulumi is not on PATH."));
      if (error)
        return fail(new Error(pulumiComplaint(stderr) || (error.killed ? "it timed out." : `status ${error.code}.`)));
      try {
        done(shape.parse(JSON.parse(stdout)));
      } catch {
        fail(new Error("it printed something other than the stack's configuration or outputs."));
      }
    });
  });
}
