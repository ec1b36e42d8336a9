import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ConnectConfig, utils } from "ssh2";
import { messageOf } from "../../../support/wait";
import type { StepContext } from "../resource";
import type { Connection, Endpoint } from "./inputs";

const TCP_KEEP_ALIVE_MILLISECONDS = 15_000;

/** Without a key any server is accepted; with one, negotiation is pinned to its type. */
function hostKeyCheck(hostKey: string | undefined): ConnectConfig {
  if (hostKey === undefined) return {};
  const key = utils.parseKey(hostKey.trim());
  if (key instanceof Error) throw new Error("failed to parse host key: ssh: no key found");
  return {
    algorithms: { serverHostKey: [key.type] },
    hostVerifier: (offered: Buffer) => offered.equals(key.getPublicSSH()),
  };
}

async function sshConfig(endpoint: Endpoint): Promise<ConnectConfig> {
  const { privateKey, privateKeyPassword: passphrase, password } = endpoint;
  const parsed = privateKey === undefined ? undefined : utils.parseKey(privateKey, passphrase);
  if (parsed instanceof Error) throw new Error(`ssh: ${parsed.message}`);

  const agent = endpoint.agentSocketPath ?? (process.env.SSH_AUTH_SOCK || undefined);
  if (agent !== undefined) {
    // A stale socket fails the step even when a key is given.
    const socket = connect({ path: agent });
    await once(socket, "connect");
    socket.destroy();
  }
  return {
    ...hostKeyCheck(endpoint.hostKey),
    username: endpoint.user,
    privateKey,
    passphrase,
    password,
    tryKeyboard: password !== undefined,
    // Go tries each method once, so a refused key is not followed by the agent's.
    agent: privateKey === undefined ? agent : undefined,
    // The time-out covers the TCP connection only.
    readyTimeout: 0,
  };
}

async function openSocket({ host, port, perDialTimeout }: Endpoint): Promise<Duplex> {
  const socket = connect({ host, port, timeout: perDialTimeout * 1000, noDelay: true });
  socket.once("timeout", () => socket.destroy(new Error(`dial tcp ${host}:${String(port)}: i/o timeout`)));
  await once(socket, "connect");
  return socket.setTimeout(0).setKeepAlive(true, TCP_KEEP_ALIVE_MILLISECONDS);
}

function openTunnel(bastion: Client, { host, port }: Endpoint): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    bastion.forwardOut("0.0.0.0", 0, host, port, (error, channel) => {
      if (error) reject(error);
      // A bastion passes a dropped connection on as end-of-file, which ssh2 would take for a half-close.
      else resolve(channel.once("end", () => channel.close()));
    });
  });
}

function handshake(sock: Duplex, config: ConnectConfig): Promise<Client> {
  return new Promise((resolve, reject) => {
    const client = new Client();
    const fail = (reason: string): void => {
      reject(new Error(`ssh: handshake failed: ${reason}`));
    };
    client
      .on("keyboard-interactive", (_name, _instructions, _language, prompts, answer) => {
        answer(prompts.map(() => config.password ?? ""));
      })
      .on("error", (error) => {
        fail(error.message.replace("Host denied (verification failed)", "ssh: host key mismatch"));
        sock.destroy();
      })
      .on("close", () => {
        fail("EOF");
      })
      .on("ready", () => {
        resolve(client);
      })
      .connect({ ...config, sock });
  });
}

/** Retries everything, bad credentials and a wrong host key included. Only this loop heeds cancellation. */
async function withRetries<T>(label: string, limit: number, step: StepContext, dial: () => Promise<T>): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await dial();
    } catch (error) {
      if (limit >= 0 && retries >= limit) {
        throw new Error(`after ${String(retries)} failed attempts: ${messageOf(error)}`);
      }
      step.status(`${label} ${String(retries + 1)}/${limit < 0 ? "inf" : String(limit)} failed: retrying`);
      await sleep(Math.min(100 * 1.5 ** (retries + 1), 5000), undefined, { signal: step.cancelled });
    }
  }
}

export async function dial(connection: Connection, step: StepContext): Promise<Client> {
  const direct = (label: string, endpoint: Endpoint, config: ConnectConfig): Promise<Client> =>
    withRetries(label, endpoint.dialErrorLimit, step, async () => handshake(await openSocket(endpoint), config));

  const config = await sshConfig(connection);
  const { proxy, dialErrorLimit } = connection;
  if (!proxy) return direct("Dial", connection, config);
  try {
    const bastion = await direct("Dial proxy", proxy, await sshConfig(proxy));
    const tunnel = await withRetries("Dial from proxy", dialErrorLimit, step, () => openTunnel(bastion, connection));
    // The official provider retries the handshake on the same, spent tunnel: the first failure is final.
    return await handshake(tunnel, config);
  } catch (error) {
    throw new Error(`proxy: ${messageOf(error)}`);
  }
}
