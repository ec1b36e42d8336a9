import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "ssh2";
import type { SshEndpoint } from "../../config/site";
import type { Credentials } from "./credentials";
import { ReachFailure } from "./failure";
import { algorithmsFor, judgeAlgorithm, judgeHostKey, keyText, type Trust } from "./host-keys";

/** Long enough for an sshd that first waits for a DNS server that is not there. */
export const CONNECT_TIMEOUT_MS = 30_000;
const ATTEMPTS = 4;

export interface Dial {
  readonly endpoint: SshEndpoint;
  /** How messages name the other end. */
  readonly who: string;
  readonly trust: Trust;
  readonly credentials: Credentials;
  readonly tunnel?: () => Promise<Duplex>;
}

export interface Connection {
  readonly client: Client;
  /** With the key that was verified. */
  readonly endpoint: SshEndpoint;
}

/** What an sshd over its MaxStartups does. */
class DroppedBeforeLogin extends ReachFailure {}

export async function connect(dial: Dial): Promise<Connection> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await connectOnce(dial, await dial.tunnel?.());
    } catch (error) {
      if (!(error instanceof DroppedBeforeLogin) || attempt === ATTEMPTS) throw error;
      await sleep(attempt * 200 * (1 + Math.random()));
    }
  }
}

function connectOnce(dial: Dial, sock: Duplex | undefined): Promise<Connection> {
  const { endpoint, who, trust, credentials } = dial;
  return new Promise((resolve, reject) => {
    const client = new Client();
    let hostKey: string | undefined;
    const fail = (failure: ReachFailure): void => {
      reject(failure);
      client.destroy();
    };
    client
      .on("handshake", ({ serverHostKey }) => {
        const failure = judgeAlgorithm(serverHostKey, who);
        if (failure) fail(failure);
      })
      .on("ready", () => resolve({ client: client.setNoDelay(true), endpoint: { ...endpoint, hostKey } }))
      .on("error", (error) => {
        // An agent that fails to sign with one key goes on to its next.
        if (error.level !== "agent") fail(explain(error, dial, hostKey !== undefined));
      })
      .on("close", () => reject(explain(new Error("the connection was closed"), dial, hostKey !== undefined)))
      .connect({
        host: endpoint.address,
        port: endpoint.port,
        username: endpoint.user,
        sock,
        ...credentials,
        algorithms: { serverHostKey: algorithmsFor(trust) },
        hostVerifier: (blob: Buffer): boolean => {
          hostKey = keyText(blob);
          const failure = judgeHostKey(trust, hostKey, who);
          if (failure) reject(failure);
          return failure === undefined;
        },
        readyTimeout: CONNECT_TIMEOUT_MS,
        keepaliveInterval: 10_000,
      });
  });
}

function explain(error: Error & { level?: string; code?: string }, dial: Dial, sawKey: boolean): ReachFailure {
  const { who, endpoint, credentials } = dial;
  if (error.level === "client-authentication" || /authentication failures/i.test(error.message)) {
    const offered = "agent" in credentials ? "any key that ssh-agent offered" : "sshPrivateKey";
    return new ReachFailure(
      "ssh-login",
      `${who} did not let ${endpoint.user} in with ${offered} (${error.message}).`,
      "Check ssh.user, that user's authorized_keys, and PermitRootLogin, AllowUsers and MaxAuthTries in sshd_config. Passwords and user certificates cannot be used.",
    );
  }
  if (/no matching/i.test(error.message)) {
    return new ReachFailure(
      "ssh-login",
      `${who} shares no algorithm with gpuplane (${error.message}).`,
      "Let sshd offer curve25519-sha256 and aes256-ctr or aes256-gcm@openssh.com. A post-quantum key exchange cannot be used.",
    );
  }
  const dropped = !sawKey && /ECONNRESET|EPIPE|before handshake|was closed/.test(error.message);
  return new (dropped ? DroppedBeforeLogin : ReachFailure)(
    "ssh-unreachable",
    `No SSH session with ${who}: ${error.message || error.code}.`,
    "Check that the machine is on, that sshd runs, and the address, the port and any firewall on the way.",
  );
}
