import { once } from "node:events";
import { connect } from "node:net";
import { utils } from "ssh2";
import { SECRET_KEYS, type Secrets } from "../../config/secrets";
import { ReachFailure } from "./failure";

export type Credentials = { readonly privateKey: string; readonly passphrase?: string } | { readonly agent: string };

const SET_KEY = `\`pulumi config set --secret sshPrivateKey < FILE\` (for the CLI alone, ${SECRET_KEYS.sshPrivateKey})`;

/** What the command provider will log in with: the private key if there is one, and otherwise ssh-agent. */
export async function credentialsFrom(secrets: Secrets): Promise<Credentials> {
  const agent = process.env.SSH_AUTH_SOCK;
  if (agent) await requireAgent(agent);
  const { sshPrivateKey: privateKey, sshPrivateKeyPassphrase: passphrase } = secrets;
  if (privateKey !== undefined) {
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
