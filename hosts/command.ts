import * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Secrets } from "../config/secrets";
import type { SshEndpoint } from "../config/site";
import type { HostAccess } from "./ssh/access";
import { asRoot } from "./ssh/as-root";
import { passphraseOf } from "./ssh/credentials";
import { commandLine, type Run } from "./steps/run";
import { attachmentsOf, secretParametersOf, shortScript, type Step, stepScript } from "./steps/step";
import type { UploadScripts } from "./upload-scripts";

/** A host to run steps on. */
export interface Target {
  readonly name: string;
  readonly access: HostAccess;
  readonly secrets: Secrets;
  /** Without one, each step carries all of its code, and so does the state. */
  readonly uploadScripts?: UploadScripts;
}

export interface StepOptions {
  /** Without one, the step runs when its script or its connection changes. */
  readonly run?: Run;
  /** Parameters that are secret. They make the whole script secret, so a preview cannot show its diff. */
  readonly secretParameters?: Readonly<Record<string, pulumi.Output<string>>>;
  readonly secretResult?: boolean;
  /** Runs the script with the verb `delete` when the resource is deleted. */
  readonly onDelete?: boolean;
}

const IGNORED: Readonly<Record<NonNullable<Run["hold"]>, string[]>> = {
  unsurveyed: ["create", "update", "delete", "connection"],
  spent: ["create", "update", "connection", "stdin"],
  away: ["create", "update", "delete", "connection", "stdin"],
};

/** Field by field: an unknown key in a connection has made the provider print the private key. */
function login(endpoint: SshEndpoint, secrets: Target["secrets"]): command.types.input.remote.ProxyConnectionArgs {
  return {
    host: endpoint.address,
    port: endpoint.port,
    user: endpoint.user,
    hostKey: endpoint.hostKey,
    privateKey: secrets.sshPrivateKey,
    privateKeyPassword: passphraseOf(secrets),
    // Long enough for a bastion that is turning away parallel dials, or an sshd that is restarting.
    dialErrorLimit: 15,
    perDialTimeout: 10,
  };
}

function stdinOf(target: Target, step: Step, { secretParameters, onDelete }: StepOptions): pulumi.Input<string> {
  const { user } = target.access.target;
  const sudoPassword = user === "root" ? undefined : target.secrets.sudoPassword;
  const configured = secretParametersOf(step, target.secrets);
  // A deletion runs what was saved, long after, and without this program.
  const delivered = onDelete ? undefined : target.uploadScripts?.(target.name, attachmentsOf(step));
  const script = delivered ? shortScript : stepScript;
  const render = (late: Record<string, string>): string =>
    asRoot(script(step, { ...configured, ...late }), { user, sudoPassword, timeoutSeconds: step.timeoutSeconds });
  const ready = Promise.resolve(delivered);
  if (secretParameters) return pulumi.secret(pulumi.output(ready.then(() => secretParameters)).apply(render));
  const text = ready.then(() => render({}));
  return sudoPassword !== undefined || Object.keys(configured).length > 0 ? pulumi.secret(text) : text;
}

/** The one way in which anything runs on a host. */
export function runStep(
  name: string,
  target: Target,
  step: Step,
  options: StepOptions,
  opts: pulumi.CustomResourceOptions,
): command.remote.Command {
  const { run = { revision: "0" }, secretResult, onDelete } = options;
  const { access, secrets } = target;
  const args: command.remote.CommandArgs = {
    connection: { ...login(access.target, secrets), proxy: access.bastion && login(access.bastion, secrets) },
    create: commandLine("create", run.revision, target.name),
    update: commandLine("update", run.revision, target.name),
    delete: onDelete ? commandLine("delete", "0", target.name) : undefined,
    stdin: stdinOf(target, step, options),
    addPreviousOutputInEnv: false,
    logging: "stderr",
  };
  return new command.remote.Command(name, args, {
    ...opts,
    retainOnDelete: run.hold === "away" || undefined,
    ignoreChanges: run.hold && IGNORED[run.hold],
    // Never an input's name: the provider compares an ignored input with its output, secrecy included.
    additionalSecretOutputs: secretResult ? ["stdout"] : undefined,
  });
}
