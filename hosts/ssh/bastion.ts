import type { Duplex } from "node:stream";
import type { Site, SshEndpoint } from "../../config/site";
import { connect, CONNECT_TIMEOUT_MS, type Connection } from "./connection";
import type { Credentials } from "./credentials";
import { ReachFailure } from "./failure";
import { trustFor } from "./host-keys";

const shared = new WeakMap<object, { readonly connection: Promise<Connection>; users: number }>();

/** Hosts that are asked together share one login, because sshd drops logins beyond its MaxStartups. */
export async function withBastion<T>(
  site: Pick<Site, "ssh">,
  credentials: Credentials,
  use: (bastion: Connection | undefined) => Promise<T>,
): Promise<T> {
  const endpoint = site.ssh.bastion;
  if (!endpoint) return use(undefined);
  const who = `the bastion ${endpoint.address}:${endpoint.port}`;
  const entry = shared.get(site) ?? {
    connection: connect({ endpoint, who, credentials, trust: trustFor(site, endpoint) }),
    users: 0,
  };
  shared.set(site, entry);
  entry.users++;
  let connection: Connection | undefined;
  try {
    connection = await entry.connection;
    return await use(connection);
  } finally {
    if (--entry.users === 0) {
      shared.delete(site);
      connection?.client.end();
    }
  }
}

export function tunnel(bastion: Connection, target: SshEndpoint): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void => {
      clearTimeout(timer);
      reject(
        new ReachFailure(
          "ssh-unreachable",
          `The bastion ${bastion.endpoint.address} opened no connection to ${target.address}:${target.port}: ${reason}.`,
          "Check that the machine is on and runs sshd, and that the bastion's sshd has AllowTcpForwarding.",
        ),
      );
    };
    const timer = setTimeout(() => fail("no answer"), CONNECT_TIMEOUT_MS);
    try {
      bastion.client.forwardOut("127.0.0.1", 0, target.address, target.port, (error, channel) => {
        if (error) return fail(error.message.trim());
        clearTimeout(timer);
        // A dropped connection arrives as end-of-file. Left half open, the survey would wait out its time limit.
        resolve(channel.once("end", () => channel.close()));
      });
    } catch (error) {
      fail((error as Error).message);
    }
  });
}
