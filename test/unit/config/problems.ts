import { ConfigError, formatProblem } from "../../../config/problems";
import type { Overrides } from "../../../config/site";
import { siteWith } from "../../support/sites";

/** Each problem as the user reads it; none if `parse` succeeds. */
export function problemsOf(parse: () => unknown): string[] {
  try {
    parse();
    return [];
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return error.problems.map(formatProblem);
  }
}

export function problemsWith(overrides: Overrides): string[] {
  return problemsOf(() => siteWith(overrides));
}

export function controlPlane(number: number, more: Overrides = {}) {
  return { name: `cp${number}`, address: `192.168.222.${20 + number}`, role: "control-plane", ...more };
}
