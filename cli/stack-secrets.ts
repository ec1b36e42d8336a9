import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { collectSecrets, SECRET_KEYS, type SecretKey, type Secrets } from "../config/secrets";

const PROJECT_FOLDER = join(__dirname, "..");
const TIME_LIMIT_MS = 60_000;

const PulumiConfig = z.record(z.string(), z.object({ value: z.string().optional() }));

/** The environment wins. Pulumi is asked only when the stack file holds a secret that the environment lacks. */
export async function stackSecrets(file: string, stackName: string | undefined): Promise<Secrets> {
  const fromEnvironment = collectSecrets((key) => process.env[SECRET_KEYS[key]]);
  const wanted = secretKeysIn(file).filter((key) => fromEnvironment[key] === undefined);
  if (wanted.length === 0) return fromEnvironment;
  try {
    const config = await pulumiConfig(file, stackName ?? /^Pulumi\.(.+)\.ya?ml$/.exec(basename(file))?.[1]);
    return { ...collectSecrets((key) => config[`gpuplane:${key}`]?.value), ...fromEnvironment };
  } catch (error) {
    throw new Error(
      `${file} holds ${wanted.join(", ")}, which only Pulumi can decrypt, and \`pulumi config\` failed: ` +
        `${(error as Error).message}\nLog in to the stack's backend and set PULUMI_CONFIG_PASSPHRASE, ` +
        `or set ${wanted.map((key) => SECRET_KEYS[key]).join(", ")}.`,
    );
  }
}

function secretKeysIn(file: string): SecretKey[] {
  // The keys are ASCII, so without its NULs UTF-16 reads the same.
  const text = readFileSync(file, "latin1").replaceAll("\0", "");
  const keys = Object.keys(SECRET_KEYS) as SecretKey[];
  return keys.filter((key) => new RegExp(`^[^#\\n]*\\b${key}["']?\\s*:`, "m").test(text));
}

// Nothing of stdout may reach an error: it holds the secrets.
function pulumiConfig(file: string, stack: string | undefined): Promise<z.infer<typeof PulumiConfig>> {
  const command = ["config", "--json", "--show-secrets", "--non-interactive", "--config-file", resolve(file)];
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  return new Promise((done, fail) => {
    const options = { cwd: PROJECT_FOLDER, env, timeout: TIME_LIMIT_MS, maxBuffer: 2 ** 26 };
    execFile("pulumi", stack ? [...command, "--stack", stack] : command, options, (error, stdout, stderr) => {
      if (error?.code === "ENOENT") return fail(new Error("pulumi is not on PATH."));
      if (error) return fail(new Error(stderr.trim() || (error.killed ? "it timed out." : `status ${error.code}.`)));
      try {
        done(PulumiConfig.parse(JSON.parse(stdout)));
      } catch {
        fail(new Error("it printed something other than the stack's configuration."));
      }
    });
  });
}
