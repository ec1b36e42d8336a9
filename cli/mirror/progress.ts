import { MultiBar, type Options, type Params } from "cli-progress";
import type { Progress } from "../../mirror/bundle/transfers";

const BAR_WIDTH = 20;
/** Off a terminal, a long transfer says this often that it still moves. */
const LINE_EVERY_MS = 30_000;

export function mebibytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

function amount(bytes: number, total: number | undefined): string {
  return total ? `${mebibytes(bytes)} of ${mebibytes(total)}` : mebibytes(bytes);
}

function bar(_options: Options, _params: Params, shown: { name: string; bytes?: number; total?: number }): string {
  const { name, bytes = 0, total } = shown;
  const filled = total ? Math.min(BAR_WIDTH, Math.round((BAR_WIDTH * bytes) / total)) : 0;
  return `[${"#".repeat(filled).padEnd(BAR_WIDTH, "-")}] ${amount(bytes, total).padEnd(24)} ${name}`;
}

function lines(stream: NodeJS.WriteStream): Progress {
  const say = (line: string): void => void stream.write(`${line}\n`);
  return {
    say,
    begin(name) {
      let last = Date.now();
      const meter = (bytes: number, total?: number): void => {
        if (Date.now() - last < LINE_EVERY_MS) return;
        last = Date.now();
        say(`${name}: ${amount(bytes, total)}`);
      };
      return { meter, end: () => undefined };
    },
  };
}

/** Bars on a terminal, and plain lines anywhere else. */
export async function withProgress<T>(stream: NodeJS.WriteStream, use: (progress: Progress) => Promise<T>): Promise<T> {
  if (!stream.isTTY || process.env.TERM === "dumb") return use(lines(stream));
  // With `linewrap`, the library cuts long lines and leaves the terminal's modes alone, so Ctrl-C has nothing to restore.
  const bars = new MultiBar({ stream, format: bar, clearOnComplete: true, forceRedraw: true, linewrap: true });
  try {
    return await use({
      say(line) {
        bars.log(`\u001b[0J${line}\n`);
        bars.update();
      },
      begin(name) {
        const shown = bars.create(1, 0, { name });
        return { meter: (bytes, total) => shown.update({ bytes, total }), end: () => void bars.remove(shown) };
      },
    });
  } finally {
    bars.stop();
  }
}
