import { once } from "node:events";
import { connect } from "node:net";
import { utils } from "ssh2";
import { SECRET_KEYS, type Secrets } from "../../config/secrets";
import { oncePer } from "../../lib/collections";
import { ReachFailure } from "./failure";

export type Credentials = { readonly privateKey: string; readonly passphrase?: string } | { readonly agent: string };

const SET_KEY = `\`pulumi config set --secret sshPrivateKey < FILE\` (for the CLI alone, ${SECRET_KEYS.sshPrivateKey})`;

/** None for a key that is not encrypted: the command provider would fail on it. */
export const passphraseOf = oncePer(({ sshPrivateKey = "", sshPrivateKeyPassphrase }: Secrets): string | undefined =>
  sshPrivateKeyPassphrase !== undefined && utils.parseKey(sshPrivateKey) instanceof Error
    ? sshPrivateKeyPassphrase
    : undefined,
);

/** What the command provider will log in with: the private key if there is one, and otherwise ssh-agent. */
export async function credentialsFrom(secrets: Secrets): Promise<Credentials> {
  const agent = process.env.SSH_AUTH_SOCK;
  if (agent) await requireAgent(agent);
  const [privateKey, passphrase] = [secrets.sshPrivateKey, passphraseOf(secrets)];
  if (privateKey !== undefined) {
    requireProvidersCipher(privateKey);
    requireUsableKey(privateKey, passphrase);
    return { privateKey, passphrase };
  }
  if (agent) return { agent };
  throw new ReachFailure(
    "ssh-login",
    "There is nothing to log in with: sshPrivateKey is not set, and neither is SSH_AUTH_SOCK.",
    `Load a key into ssh-agent, or run ${SET_KEY}.`,
  );
}

async function requireAgent(path: string): Promise<void> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
  } catch {
    throw new ReachFailure(
      "ssh-login",
      `No ssh-agent answers at SSH_AUTH_SOCK (${path}). Pulumi's command provider fails on that even when it has a key.`,
      "Start the agent again, or unset SSH_AUTH_SOCK.",
    );
  } finally {
    socket.destroy();
  }
}

// OpenSSH's format begins with its own name, and then the cipher's.
function requireProvidersCipher(privateKey: string): void {
  const bytes = Buffer.from(privateKey.replace(/-----.*-----/g, ""), "base64").toString("latin1");
  const cipher = /^openssh-key-v1\0{4}[^]([-\w@.]+)/.exec(bytes)?.[1] ?? "none";
  if (["none", "aes256-ctr", "aes256-cbc"].includes(cipher)) return;
  throw new ReachFailure(
    "ssh-login",
    `sshPrivateKey is encrypted with ${cipher}, which Pulumi's command provider cannot read.`,
    `Run \`ssh-keygen -p -Z aes256-ctr -f FILE\`, and then ${SET_KEY}.`,
  );
}

// The parser's own messages are not passed on: they may quote the key.
function requireUsableKey(privateKey: string, passphrase: string | undefined): void {
  const parsed = utils.parseKey(privateKey, passphrase);
  if (!(parsed instanceof Error) && parsed.isPrivateKey()) return;
  if (!(parsed instanceof Error)) {
    throw new ReachFailure("ssh-login", "sshPrivateKey holds a public key.", `Use the file without .pub: ${SET_KEY}.`);
  }
  if (/passphrase/i.test(parsed.message)) {
    throw new ReachFailure(
      "ssh-login",
      `sshPrivateKey is encrypted, and sshPrivateKeyPassphrase is ${passphrase === undefined ? "not set" : "wrong"}.`,
      "Run `pulumi config set --secret sshPrivateKeyPassphrase`.",
    );
  }
  throw new ReachFailure(
    "ssh-login",
    "sshPrivateKey is not a private key in OpenSSH's format. It must be the file's text, not its path.",
    `Run ${SET_KEY}. \`ssh-keygen -p -f FILE\` converts other formats.`,
  );
}
