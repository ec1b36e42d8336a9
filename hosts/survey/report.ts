/** What a survey printed: a fact on each line, as a label and its fields with tabs between them. */
export class Report {
  private readonly byLabel = new Map<string, string[][]>();

  constructor(stdout: string) {
    for (const line of stdout.split(/\r?\n/)) {
      const [label = "", ...fields] = line.split("\t");
      const rows = this.byLabel.get(label) ?? [];
      rows.push(fields);
      this.byLabel.set(label, rows);
    }
  }

  has(label: string): boolean {
    return this.byLabel.has(label);
  }

  rows(label: string): readonly (readonly string[])[] {
    return this.byLabel.get(label) ?? [];
  }

  /** The first field of each. */
  values(label: string): string[] {
    return this.rows(label).map(([first = ""]) => first.trim());
  }

  /** Absent when empty. */
  value(label: string): string | undefined {
    return this.values(label)[0] || undefined;
  }

  /** An answer of kubectl's, which travels as base64. */
  answer(label: string): string {
    return Buffer.from(this.value(label) ?? "", "base64")
      .toString()
      .trim();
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
