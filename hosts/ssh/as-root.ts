import { quote } from "./shell";

/** Short and plain, because sshd hands it to the login shell, which may be fish or tcsh. */
export const COMMAND_LINE = "bash -s --";

export const SUDO_REFUSED = 77;
export const TIMED_OUT = 124;

export interface Elevation {
  readonly user: string;
  readonly sudoPassword?: string;
  readonly timeoutSeconds: number;
}

/**
 * The stdin for `COMMAND_LINE` that runs `script` as root, under a time limit, in a clean environment.
 * bash reads a pipe byte by byte, so the shell that it execs goes on at the next line.
 */
export function asRoot(script: string, { user, sudoPassword, timeoutSeconds }: Elevation): string {
  // Root's own home may hold a kubeconfig for another cluster, which kubeadm would prefer, or a kuberc.
  const cleanShell =
    "env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C HOME=/run/gpuplane/home " +
    `timeout --kill-after=15 ${timeoutSeconds} bash -s -- "$@"`;
  if (user === "root") return `exec ${cleanShell}\n${script}`;
  if (sudoPassword === undefined)
    return `sudo -n true </dev/null || exit ${SUDO_REFUSED}\nexec sudo -n ${cleanShell}\n${script}`;
  return `${withPassword(cleanShell, sudoPassword)}\n${script}`;
}

// The password goes only where sudo asks for one: otherwise the root shell would run it as a command.
// For the same reason only its first line goes, which is all that sudo reads.
// It is tried alone first, so that a wrong one costs one failed login and sudo reads no script as a retry.
function withPassword(cleanShell: string, password: string): string {
  const sendPassword = `printf '%s\\n' "$password"`;
  return [
    "{",
    `  password=${quote(password.replace(/\r?\n[^]*/, ""))}`,
    `  if sudo -n -k true </dev/null 2>/dev/null; then exec sudo -n ${cleanShell}; fi`,
    `  ${sendPassword} | sudo -S -k -p '' true || exit ${SUDO_REFUSED}`,
    // sudo-rs reads 8 KiB at once. It must swallow blanks, or the root shell would start in the middle of the script.
    `  { ${sendPassword}; printf '%16384s' ''; cat; } | sudo -S -k -p '' ${cleanShell}`,
    "  exit",
    "}",
  ].join("\n");
}
