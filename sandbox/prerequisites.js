// Plain JavaScript, so that a fresh clone can run it before anything is installed.
const { existsSync, readFileSync } = require("node:fs");
const { delimiter, join } = require("node:path");

const INOTIFY_INSTANCES_NEEDED = 256;

/**
 * @typedef {object} Machine
 * @property {string} platform
 * @property {string} architecture
 * @property {boolean} isRoot
 * @property {(program: string) => boolean} has
 * @property {boolean} hasBridgeNetfilter
 * @property {number} inotifyInstances
 */

/**
 * What the sandbox cannot provide for itself, each with its remedy.
 * @param {Machine} machine
 * @returns {string[]}
 */
function unmetPrerequisites(machine) {
  if (machine.platform !== "linux") {
    return [`This is ${machine.platform}, and the hosts are Linux containers. Run the sandbox in a Linux VM.`];
  }
  /** @type {[met: boolean, problem: string][]} */
  const rules = [
    [
      ["x64", "arm64"].includes(machine.architecture),
      `This machine is ${machine.architecture}. Use an amd64 or arm64 machine.`,
    ],
    [machine.isRoot, 'Only root can make namespaces and mounts. Put `sudo env "PATH=$PATH"` before the command.'],
    [machine.has("go"), "Go is not on PATH; it builds containerd, etcd and Pulumi. See https://go.dev/doc/install."],
    [
      machine.has("micromamba"),
      "micromamba is not on PATH; it fetches Kubernetes, runc and Helm from conda-forge. " +
        "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html.",
    ],
    [
      machine.has("apt-get"),
      "apt-get is not on PATH; the hosts' disks are built with it. Use a Debian or Ubuntu machine or VM.",
    ],
    [
      machine.hasBridgeNetfilter,
      "The kernel has not loaded br_netfilter, and hosts may not load modules. Run `sudo modprobe br_netfilter`.",
    ],
    [
      machine.inotifyInstances >= INOTIFY_INSTANCES_NEEDED,
      `fs.inotify.max_user_instances is ${String(machine.inotifyInstances)}, and five hosts share it. ` +
        "Run `sudo sysctl fs.inotify.max_user_instances=1024`.",
    ],
  ];
  return rules.filter(([met]) => !met).map(([, problem]) => problem);
}

/** @returns {void} */
function checkPrerequisites() {
  const inotifyLimit = "/proc/sys/fs/inotify/max_user_instances";
  const problems = unmetPrerequisites({
    platform: process.platform,
    architecture: process.arch,
    isRoot: process.getuid?.() === 0,
    has: (program) => (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program))),
    hasBridgeNetfilter: existsSync("/proc/sys/net/bridge"),
    inotifyInstances: existsSync(inotifyLimit) ? Number(readFileSync(inotifyLimit, "utf8")) : 0,
  });
  if (problems.length > 0) throw new Error(["The sandbox cannot run here yet:", ...problems].join("\n- "));
}

module.exports = { checkPrerequisites, unmetPrerequisites };

if (require.main === module) {
  try {
    checkPrerequisites();
  } catch (error) {
    process.stderr.write(`${/** @type {Error} */ (error).message}\n`);
    process.exitCode = 1;
  }
}
