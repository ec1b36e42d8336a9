import { parseSite, resolveSsh } from "../../../config/parse";
import { ssh as sshSchema } from "../../../config/schema/nodes";
import { collectSecrets, SECRET_KEYS } from "../../../config/secrets";
import { parseStackFile } from "../../../config/stack-file";
import { parseClusterSetup, parseHostSetup, SETUP_SECONDS, setupScript } from "../../../hosts/adoption/setup";
import { formatFindings, printable } from "../../../hosts/checks/format";
import { runAsRoot } from "../../../hosts/ssh/session";
import { valueAt } from "../../../lib/merge";
import { type Answers, applyAnswers, formatFaults, stackText } from "../answers";
import { type NewStack, pinned, SCHEMA_LINE } from "../stack-source";
import { type Description, describeCluster } from "./describe";
import type { Sections } from "./machines";

function withFlags(flags: Answers, config: Sections): void {
  const { faults } = applyAnswers(flags, config);
  if (faults.length > 0) throw new Error(`Nothing was written. Fix these flags:\n${formatFaults(faults)}`);
}

async function ask(address: string, flags: Answers): Promise<string> {
  const given: Sections = {};
  withFlags(flags, given);
  const ssh = sshSchema.safeParse(given.ssh);
  if (!ssh.success) throw new Error(`Nothing was written. Fix the flags for SSH: ${ssh.error.issues[0]?.message}`);
  const node = { name: address, ssh: { address, port: ssh.data.port, user: ssh.data.user } };
  const secrets = collectSecrets((key) => process.env[SECRET_KEYS[key]]);
  const script = setupScript({ cluster: true, mirrorCa: true });
  const result = await runAsRoot({ ssh: resolveSsh(ssh.data) }, node, secrets, script, SETUP_SECONDS);
  if (result.ok) return result.stdout;
  throw new Error(`Nothing was written.\n${formatFindings([result.finding])}`);
}

function remarksOn({ unmanaged, leftOut }: Description): string[] {
  const sections = {
    "No key describes these, and they stay as they are:": unmanaged,
    "The stack file cannot say these as the cluster has them, and `pulumi up` changes them:": leftOut,
  };
  return Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [title, ...lines.map((line) => `  - ${printable(line).replace(/\s+/g, " ")}`)] : [],
  );
}

/** Logs in to one control plane, and changes nothing there. */
export async function fromCluster(address: string, flags: Answers): Promise<NewStack> {
  const report = await ask(address, flags);
  const cluster = parseClusterSetup(report);
  if (!cluster)
    throw new Error(
      `Nothing was written: ${address} has no /etc/kubernetes/admin.conf. Name a control plane of a kubeadm cluster.`,
    );
  const description = describeCluster(parseHostSetup(report), cluster, (config) => withFlags(flags, config));
  const { config } = description;
  const versions = { ...pinned(parseSite(config).versions), crictl: valueAt(config, ["versions", "crictl"]) };
  const remarks = remarksOn(description);
  const text = SCHEMA_LINE + remarks.map((line) => `# ${line}\n`).join("") + stackText({ ...config, versions });
  const {
    cluster: { name },
  } = parseStackFile(Buffer.from(text), "The new stack file");
  return { name, text, remarks };
}
