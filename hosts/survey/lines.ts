/** The tab-separated lines of a survey, by their first field. */
export class Lines {
  private readonly rows: string[][];

  constructor(stdout: string) {
    this.rows = stdout.split("\n").map((line) => line.split("\t"));
  }

  all(label: string): string[][] {
    return this.rows.filter(([first]) => first === label).map((row) => row.slice(1));
  }

  values(label: string): string[] {
    return this.all(label).map(([value = ""]) => value);
  }

  value(label: string): string | undefined {
    return this.values(label)[0];
  }

  /** An answer of kubectl's, which travels as base64. */
  answer(label: string): string {
    return Buffer.from(this.value(label) ?? "", "base64")
      .toString()
      .trim();
  }
}
