/** The survey's lines, by key. */
export class Report {
  private readonly byKey = new Map<string, string[][]>();

  constructor(stdout: string) {
    for (const line of stdout.split(/\r?\n/)) {
      const [prefix, key, ...fields] = line.split("\t");
      if (prefix !== "machine" || key === undefined) continue;
      const rows = this.byKey.get(key) ?? [];
      rows.push(fields);
      this.byKey.set(key, rows);
    }
  }

  has(key: string): boolean {
    return this.byKey.has(key);
  }

  rows(key: string): readonly (readonly string[])[] {
    return this.byKey.get(key) ?? [];
  }

  lines(key: string): string[] {
    return this.rows(key).map(([first = ""]) => first.trim());
  }

  /** Absent when empty. */
  value(key: string): string | undefined {
    return this.lines(key)[0] || undefined;
  }
}

export function words(text: string): string[] {
  return text.split(/\s+/).filter((word) => word !== "");
}

/** Lines of `KEY=value`, as in os-release and from `systemctl show`. */
export function settings(lines: readonly string[]): Partial<Record<string, string>> {
  const matches = lines.map((line) => /^(\w+)=(["']?)(.*)\2$/.exec(line)).filter((match) => match !== null);
  return Object.fromEntries(matches.map(([, key = "", , value]) => [key, value]));
}
