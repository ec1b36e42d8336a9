import type { Measure } from "./measures";

export interface Sample {
  readonly measure: Measure;
  readonly value: number;
  readonly note?: string;
}

export interface Result {
  readonly name: string;
  readonly unit: Measure["unit"];
  readonly median: number;
  readonly runs: readonly number[];
  readonly ratio?: { readonly value: number; readonly of: string };
  readonly target?: string;
  /** Absent without a target, and without the measure that the target is relative to. */
  readonly met?: boolean;
  readonly notes: readonly string[];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export function figure(value: number, unit: Measure["unit"]): string {
  return `${value.toLocaleString("en", { maximumFractionDigits: value < 1000 ? 1 : 0 })} ${unit}`.trim();
}

function verdict(measure: Measure, value: number, base?: number): Pick<Result, "ratio" | "target" | "met"> {
  const { under, against, unit } = measure;
  const ratio = against && base !== undefined ? { value: value / base, of: against.short } : undefined;
  if (under !== undefined) return { ratio, target: `under ${figure(under, unit)}`, met: value < under };
  if (!ratio || against?.atMost === undefined) return { ratio };
  return { ratio, target: `at most ${against.atMost} ${against.short}`, met: ratio.value <= against.atMost };
}

/** One result for each measure, in the order of their first samples. */
export function resultsOf(samples: readonly Sample[]): Result[] {
  const of = ({ name }: Measure): Sample[] => samples.filter(({ measure }) => measure.name === name);
  const runsOf = (measure: Measure): number[] => of(measure).map(({ value }) => value);
  return [...new Map(samples.map(({ measure }) => [measure.name, measure])).values()].map((measure) => {
    const runs = runsOf(measure);
    const base = measure.against ? runsOf(measure.against.measure) : [];
    return {
      name: measure.name,
      unit: measure.unit,
      median: median(runs),
      runs,
      ...verdict(measure, median(runs), base.length > 0 ? median(base) : undefined),
      notes: [...new Set(of(measure).flatMap(({ note }) => note || []))],
    };
  });
}
