/** On this machine, as any user. */
export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** What a failed `pulumi` command said, from its first error on. It may quote the backend's URL, password and all. */
export function pulumiComplaint(output: string): string {
  return output
    .slice(Math.max(output.search(/^error: /m), 0))
    .replace(/(:\/\/[^\s:/@]*:)\S*@/g, "$1[secret]@")
    .replace(/(password=)[^\s&]*?(?=&|"?:?(?:\s|$))/gi, "$1[secret]")
    .trim();
}
