const REMINDER_MILLISECONDS = 30_000;

const running = new Set<string>();
let reminder: NodeJS.Timeout | undefined;

/** Progress goes to stderr, so that stdout belongs to the command that was asked for. */
export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

export async function withProgress<T>(label: string, task: () => Promise<T>): Promise<T> {
  const start = Date.now();
  say(`> ${label}`);
  running.add(label);
  reminder ??= setInterval(() => {
    say(`  still at work: ${[...running].join("; ")}`);
  }, REMINDER_MILLISECONDS);
  try {
    const result = await task();
    say(`  done in ${((Date.now() - start) / 1000).toFixed(0)} s: ${label}`);
    return result;
  } finally {
    running.delete(label);
    if (running.size === 0) {
      clearInterval(reminder);
      reminder = undefined;
    }
  }
}
