import { readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { paths } from "../paths";
import { run } from "../support/process";
import { type NodeName, topology } from "../topology";

export function hostKeyFile(node: NodeName): string {
  return join(paths.keys, node);
}

/** In authorized_keys form. */
export function publicHostKey(node: NodeName): string {
  return readFileSync(`${hostKeyFile(node)}.pub`, "utf8").trim();
}

/** Makes what outlives a reinstall: the client's key, and each host's key. */
export async function createKeys(): Promise<void> {
  await mkdir(paths.keys, { recursive: true });
  for (const file of [paths.sshPrivateKey, ...topology.nodes.map(({ name }) => hostKeyFile(name))]) {
    await run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file]);
  }
}
