import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { eventually, execOk, paths, spawn, topology } from "../../../sandbox/api";
import { dockerRegistry } from "../../../sandbox/programs/debian";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";

const [HOST, PORT] = ["registry.test", 5443];

/** The password holds what a shell, a URL, TOML and YAML would each take for their own. */
export const REGISTRY = { name: `${HOST}:${PORT}`, address: topology.bridgeAddress, username: "robot$pull" };
export const REGISTRY_PASSWORD = "Hq4private:@/ $x\"'\\#";

/** The CNCF's registry on the bridge, with a CA of its own and one account. */
export async function startRegistry() {
  const folder = join(paths.state, "private-registry");
  mkdirSync(folder, { recursive: true });
  const file = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
  // A story that is taken up again has this CA in its stack file.
  const [ca, tls] = [join(folder, "ca.crt"), { certificate: join(folder, "tls.crt"), key: join(folder, "tls.key") }];
  if (!existsSync(ca)) {
    const made = await mirrorCertificates([HOST]);
    for (const part of ["certificate", "key"]) writeFileSync(tls[part], made[part]);
    writeFileSync(ca, made.caCertificate);
  }
  const hash = execFileSync("perl", ["-e", "print crypt(shift, shift)", REGISTRY_PASSWORD, `$2b$04$${".".repeat(22)}`]);
  const config = {
    version: 0.1,
    storage: { filesystem: { rootdirectory: join(folder, "images") } },
    auth: { htpasswd: { realm: "private", path: file("htpasswd", `${REGISTRY.username}:${hash}\n`) } },
    http: {
      addr: `${REGISTRY.address}:${PORT}`,
      tls,
    },
  };
  const server = spawn([await dockerRegistry(), "serve", file("config.yaml", stringify(config))]);
  const trusting = ["--cacert", ca, "--resolve", `${REGISTRY.name}:${REGISTRY.address}`];
  await eventually("the registry to ask for a password", 30, async () =>
    expect(await execOk(["curl", "--silent", ...trusting, `https://${REGISTRY.name}/v2/`])).toContain("UNAUTHORIZED"),
  );
  return { server, caCertificate: readFileSync(ca, "utf8") };
}
