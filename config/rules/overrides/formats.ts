// How Go programs read a value from text.
const UNITS: Readonly<Record<string, number>> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/g;

/** NaN for what is not a duration, so that every comparison with it is false. */
export function seconds(value: unknown): number {
  if (typeof value !== "string" || !/^[-+]?./.test(value)) return NaN;
  if (value === "0") return 0;
  const parts = [...value.matchAll(PART)];
  if (parts.length === 0 || !/^[-+]?$/.test(value.replace(PART, ""))) return NaN;
  const sum = parts.reduce((total, [, amount, unit = ""]) => total + Number(amount) * (UNITS[unit] ?? NaN), 0);
  return value.startsWith("-") ? -sum : sum;
}

export function isQuantity(value: unknown): boolean {
  return /^\+?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.test(String(value));
}

export function goBoolean(text: string): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}

/** Leader election does not start with timings in another order. */
export function leaseIsOutOfOrder([duration, deadline, retry]: readonly unknown[]): boolean {
  return seconds(duration) <= seconds(deadline) || seconds(deadline) <= 1.2 * seconds(retry);
}
