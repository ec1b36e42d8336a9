const UNIT_SECONDS: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

/** The seconds in a Go duration, such as `200ms` or `1h30m`. Go has no unit for days. */
export function seconds(duration: string): number {
  if (!/^([\d.]+(ms|s|m|h))+$/.test(duration)) throw new Error(`"${duration}" is not a duration`);
  const parts = [...duration.matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 0), 0);
}
