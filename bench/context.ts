import type { Measure } from "./report/measures";

export interface Settings {
  readonly rounds: number;
  /** B in seconds, in place of measuring it. */
  readonly baseline?: number;
  readonly timeline?: boolean;
  readonly parallel?: number;
  readonly previewNodes: readonly number[];
  readonly withCheckpoints?: boolean;
  readonly workers: number;
}

export interface Context {
  readonly settings: Settings;
  /** Only for a run that has succeeded. */
  readonly record: (measure: Measure, value: number, note?: string) => void;
}
