import { z } from "zod";
import { parseApiVersion, parseCluster } from "./cluster";
import type { Installation, StepRecord } from "./facts";
import { Lines } from "./lines";

const RECORD_FORMAT = 1;
const standing = z.enum(["blank", "unfinished", "member", "leftovers"]);

function formatOf(rows: readonly string[][]): number {
  return Number(rows.find(([type]) => type === "format")?.[1]);
}

/** A record that is cut short or unreadable counts as none, so its step runs again. */
function parseRecord(rows: readonly string[][]): StepRecord | undefined {
  const ofType = (wanted: string): string[][] => rows.filter(([type]) => type === wanted).map((row) => row.slice(1));
  const revision = ofType("revision")[0]?.[0];
  // The revision goes back onto a command line.
  if (formatOf(rows) !== RECORD_FORMAT || ofType("end").length === 0 || !revision || !/^\w[\w-]*$/.test(revision)) {
    return undefined;
  }
  return {
    revision,
    notes: Object.fromEntries(ofType("note").map(([key = "", value = ""]) => [key, value])),
    items: ofType("item").map(([kind = "", key = "", left = "", actions = "-", now]) => ({
      kind,
      key,
      left,
      now: now || "-",
      actions: actions === "-" ? [] : actions.split(","),
    })),
  };
}

export function parseInstallation(stdout: string): Installation {
  const lines = new Lines(stdout);
  const steps = [...new Set(lines.values("record"))];
  const rowsOf = (step: string): string[][] =>
    lines.all("record").flatMap(([name, ...row]) => (name === step ? [row] : []));
  return {
    busy: lines.value("busy") !== undefined,
    prepared: lines.value("prepared") !== undefined,
    standing: standing.parse(lines.value("standing")),
    attempted: lines.value("attempt") !== undefined,
    traces: lines.values("trace"),
    clusterId: lines.value("ca"),
    records: Object.fromEntries(steps.map((step) => [step, parseRecord(rowsOf(step))])),
    attachments: lines.all("attachment").flatMap(([digest, name]) => (digest && digest === name ? [digest] : [])),
    newerFormats: steps.filter((step) => formatOf(rowsOf(step)) > RECORD_FORMAT),
    owed: lines.values("owed").map((name) => {
      const [step = "", action = ""] = name.split(".");
      return { step, action };
    }),
    unfinished: (["restoring", "cleaning"] as const).find((work) => lines.value(work) !== undefined),
    certificates: lines
      .all("certificate")
      .map(([name = "", seconds]) => ({ name, daysLeft: Number(seconds) / 86_400 })),
    componentVersions: lines.values("component"),
    encryptionKey: lines.value("encryption"),
    apiVersion: lines.value("cluster") === "reachable" ? parseApiVersion(lines) : undefined,
    cluster: parseCluster(lines),
  };
}
