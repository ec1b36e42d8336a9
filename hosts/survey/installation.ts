import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { memoized } from "../../lib/collections";
import { parseApiVersion, parseCluster } from "./cluster";
import type { Installation, MembershipFacts, StepRecord } from "./facts";
import { Report } from "./report";

const RECORD_FORMAT = 1;
const membership = z.enum(["blank", "unfinished", "member", "leftovers"]);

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

export function parseMembership(report: Report): MembershipFacts {
  return {
    busy: report.has("busy"),
    membership: membership.parse(report.value("membership")),
    attempted: report.has("attempt"),
    traces: report.values("trace"),
    clusterId: report.value("ca"),
    endpoint: report.value("endpoint"),
    cleaning: report.has("cleaning"),
    restoring: report.values("restoring")[0],
    certificates: report.rows("certificate").map(([name = "", end]) => ({
      name,
      daysLeft: (Number(end) - Number(report.value("now"))) / 86_400,
      expires: Number(end) * 1000,
    })),
  };
}

/** Most hosts have the same text. Through JSON, since a TOML table is no plain object. */
const kubeletSettings = memoized((text: string): unknown => parseYaml(text, { version: "1.1", logLevel: "error" }));
const containerdSettings = memoized((text: string): unknown => JSON.parse(JSON.stringify(parseToml(text))));

/** A file that is missing or damaged is drift, and tells nothing of what runs. */
function parsed(text: string, parse: (text: string) => unknown): unknown {
  try {
    return text ? parse(text) : undefined;
  } catch {
    return undefined;
  }
}

export function parseInstallation(stdout: string): Installation {
  const report = new Report(stdout);
  const steps = [...new Set(report.values("record"))];
  const rowsOf = (step: string): string[][] =>
    report.rows("record").flatMap(([name, ...row]) => (name === step ? [row] : []));
  return {
    ...parseMembership(report),
    prepared: report.has("prepared"),
    records: Object.fromEntries(steps.map((step) => [step, parseRecord(rowsOf(step))])),
    attachments: report.rows("attachment").flatMap(([digest, name]) => (digest && digest === name ? [digest] : [])),
    newerFormats: steps.filter((step) => formatOf(rowsOf(step)) > RECORD_FORMAT),
    owed: report.values("owed").map((name) => {
      const [step = "", action = ""] = name.split(".");
      return { step, action };
    }),
    unfinished: report.values("unfinished"),
    settings: {
      kubelet: parsed(report.answer("kubelet-settings"), kubeletSettings),
      containerd: parsed(report.answer("containerd-settings"), containerdSettings),
      containerdInUse: parsed(report.answer("containerd-in-use"), containerdSettings),
    },
    componentVersions: report.values("component"),
    encryptionKey: report.value("encryption"),
    apiVersion: report.value("cluster") === "reachable" ? parseApiVersion(report) : undefined,
    cluster: parseCluster(report),
  };
}
