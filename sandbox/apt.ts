import { existsSync } from "node:fs";
import { attempt, findOnPath, run } from "./support/process";
import { withProgress } from "./support/progress";

/** The programs that the sandbox runs on this machine, and the apt packages of each. */
const APT_PACKAGES = {
  mmdebstrap: "mmdebstrap",
  ip: "iproute2",
  nsenter: "util-linux",
  "ssh-keygen": "openssh-client",
  curl: "curl",
  gcc: "gcc libc6-dev",
} as const;
const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

export async function installAptPackages(packages: Readonly<Record<string, string>> = APT_PACKAGES): Promise<void> {
  const missing: string[] = Object.entries(packages)
    .filter(([program]) => findOnPath(program) === undefined)
    .flatMap(([, names]) => names.split(" "));
  if (!existsSync(DEBIAN_KEYRING)) missing.push("debian-archive-keyring");
  if (missing.length === 0) return;
  await withProgress(`install ${missing.join(", ")} with apt`, async () => {
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    // One unreachable source fails the update; the install says whether that matters.
    await attempt(["apt-get", "update"], { env });
    await run(["apt-get", "install", "--yes", "--no-install-recommends", ...missing], { env });
  });
}
