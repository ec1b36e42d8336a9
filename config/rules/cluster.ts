import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";

export function* rollSettingsAgree({ cluster }: Draft): Iterable<Problem> {
  const { certificateDays, renewBeforeDays } = cluster ?? {};
  if (certificateDays && renewBeforeDays && renewBeforeDays >= certificateDays) {
    const message = `certificates last ${certificateDays} days, so every \`up\` would renew them. Choose fewer days.`;
    yield problem(["cluster", "renewBeforeDays"], renewBeforeDays, message);
  }
}
