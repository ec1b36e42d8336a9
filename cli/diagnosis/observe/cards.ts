import type { Report } from "../../../hosts/survey/report";

export interface FaultyCard {
  /** As in `0000:19:00`. */
  readonly address: string;
  /** As nvidia-smi numbers it. Absent once it no longer lists the card. */
  readonly index?: string;
  readonly isLost: boolean;
  /** The kernel's last lines on it. */
  readonly xids: readonly string[];
}

const MOST_XIDS = 3;

/** sysfs, nvidia-smi and the kernel's log each spell it in their own way. */
function addressIn(text: string): string {
  return /[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}/.exec(text.toLowerCase())?.[0] ?? "";
}

export function faultyCards(report: Report): FaultyCard[] {
  const listed = new Map(
    report
      .values("listed")
      .flatMap((line) => (/^\d+, /.test(line) ? [[addressIn(line), line.split(",")[0]] as const] : [])),
  );
  const lines = report.values("xid");
  const known = new Set([...report.values("held"), ...lines].map(addressIn));
  return [...known].sort().flatMap((address) => {
    const xids = lines.filter((line) => addressIn(line) === address).slice(-MOST_XIDS);
    // Where it lists none, the driver may be at fault and not the cards.
    const isLost = !listed.has(address) && (listed.size > 0 || xids.length > 0);
    return isLost || xids.length > 0 ? [{ address, index: listed.get(address), isLost, xids }] : [];
  });
}
