import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached, cacheFolder } from "../support/cache";
import { attempt, run } from "../support/process";
import { withProgress } from "../support/progress";

const SCRIPT = join(__dirname, "..", "hosts", "build-rootfs.sh");

export interface Debian {
  /** What every host's disk starts as. */
  readonly rootfs: string;
  /** Unpacked packages that hosts do not have: the CNI plugins, etcdctl and etcdutl. */
  readonly tools: string;
}

/** The Debian archive that this machine's apt uses, or the public one where apt knows none, as on Ubuntu. */
async function debianArchive(): Promise<string> {
  const sources = await run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]);
  return sources.split("\n").find((uri) => uri.startsWith("http")) ?? "http://deb.debian.org/debian";
}

/** Runs `script FOLDER DEBIAN_URL ARGS…` once, and returns the folder. */
export function buildWithDebian(
  name: string,
  label: string,
  script: string,
  args: readonly string[] = [],
): Promise<string> {
  return cached(cacheFolder(name, [readFileSync(script, "utf8"), ...args]), (draft) =>
    withProgress(label, async () =>
      // In a mount namespace of its own, so that an interrupted build leaves nothing mounted.
      run(["unshare", "--mount", "bash", script, draft, await debianArchive(), ...args]),
    ),
  );
}

export async function buildDebian(): Promise<Debian> {
  const folder = await buildWithDebian("debian", "build the hosts' Debian 13 disk", SCRIPT);
  return { rootfs: join(folder, "rootfs"), tools: join(folder, "tools") };
}

/** The CNCF's registry, from this machine's archive. It is only unpacked, since its package would start a service. */
export async function dockerRegistry(): Promise<string> {
  const folder = await cached(cacheFolder("docker-registry", []), (draft) =>
    withProgress("fetch docker-registry with apt", async () => {
      await attempt(["apt-get", "update"]);
      await run(["apt-get", "download", "docker-registry"], { cwd: draft });
      await run(["dpkg-deb", "--extract", ...readdirSync(draft), "."], { cwd: draft });
    }),
  );
  return join(folder, "usr/bin/docker-registry");
}
