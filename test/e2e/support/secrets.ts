import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { resultOf } from "../../../hosts/steps/run";
import { paths } from "../../../sandbox/api";
import { onEach, sampling } from "./cluster";
import { resourcesInState } from "./pulumi";

const commandLines = new Set<string>();
const secrets = new Map<string, string>();

/** The hosts' processes are all in this machine's process list. */
export function watchingProcesses(work) {
  return sampling(work, async () => {
    for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
      try {
        commandLines.add(readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " "));
      } catch {
        // It has ended.
      }
    }
    await sleep(200);
  });
}

/** A key may be re-wrapped or encoded once more, so a line from its middle is sought, in both forms. */
function addKey(name, pem) {
  const lines = pem.trim().split("\n");
  secrets.set(lines[lines.length > 6 ? 4 : 1].slice(8, 56), name);
  secrets.set(Buffer.from(pem).toString("base64").slice(64, 128), `${name} as base64`);
}

/** As the file has it, and as a ticket carries the file. */
function addSecretsKey(encoded) {
  const file = Buffer.from(encoded, "base64").toString();
  const key = /secret: "(.+?)"/.exec(file)![1];
  const start = 4 * Math.ceil(file.indexOf(key) / 3);
  secrets.set(key, "the key that encrypts Secrets");
  secrets.set(encoded.slice(start, start + 48), "the key that encrypts Secrets, as base64");
}

async function collectSecrets(known) {
  addKey("the SSH key", readFileSync(paths.sshPrivateKey, "utf8"));
  for (const [name, value] of Object.entries(known)) secrets.set(value as string, name);
  const plain = (value) => (value?.plaintext ? JSON.parse(value.plaintext) : value);
  for (const { urn, outputs = {} } of await resourcesInState("--show-secrets")) {
    const name = urn.split("::").at(-1);
    const stdout = resultOf(plain(outputs.stdout));
    if (name.endsWith("-ca-key") || name === "backup-key") addKey(name, plain(outputs.privateKeyPem));
    if (name === "kubeconfig")
      addKey("the administrator's key", Buffer.from(/client-key-data: (\S+)/.exec(stdout)![1], "base64").toString());
    if (name.endsWith("-ticket") && stdout.trim()) {
      const [token, , certificateKey, encryption] = stdout.trim().split(" ");
      secrets.set(token.split(".")[1], `the token of ${name}`);
      if (certificateKey) secrets.set(certificateKey, `the certificate key of ${name}`);
      if (encryption) addSecretsKey(encryption);
    }
  }
}

/** Searches the state and its history, Pulumi's output, the process lists, and the hosts' logs and records. Backups hold keys by design. */
export async function searchForSecrets(known = {}) {
  await collectSecrets(known);
  const files = readdirSync(paths.backend, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const logs = await onEach(
    `journalctl --no-pager --all --output cat
     find /var/log /var/lib/gpuplane /etc/gpuplane /run/gpuplane -type f ! -path '*/journal/*' ! -path '*/set-aside/*' ! -path '*/gpuplane/backups/*' ! -path '*/cache/*' -exec cat {} + 2>/dev/null || true`,
  );
  const leaks = (place, text) =>
    [...secrets].filter(([secret]) => text.includes(secret)).map(([, name]) => `${name} in ${place}`);
  const found = [
    ...files.flatMap((file) => leaks(file.name, readFileSync(join(file.parentPath, file.name), "utf8"))),
    ...leaks("a process list", [...commandLines].join("\n")),
    ...Object.entries(logs).flatMap(([node, text]) => leaks(`the logs of ${node}`, text)),
  ];
  return { found, sought: [...secrets.values()], commandLines: [...commandLines], logs };
}
