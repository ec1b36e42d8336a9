import { printable } from "../../hosts/checks/format";
import { groupBy } from "../../lib/collections";
import { columns } from "../../lib/columns";
import { few } from "../../lib/lists";
import { openStack } from "../diagnosis/access/hosts";
import { placed, type Told } from "../diagnosis/causes";
import { DAY } from "../diagnosis/causes/hosts";
import { observe } from "../diagnosis/observe/snapshot";
import type { StackOptions } from "../project";
import { type GpuUse, type NodeSummary, summarize, type Summary } from "./summary";
import { sharingBlocks } from "./teams";

const MOST_UNFOLDED = 8;

function gpuText(uses: readonly GpuUse[]): string {
  const [first] = uses;
  if (!first) return "";
  const sum = (field: "cards" | "used" | "offered"): number => uses.reduce((all, each) => all + (each[field] ?? 0), 0);
  const use = `${sum("used")} of ${sum("offered")} ${first.unit} in use`;
  return first.unit === "slices" && sum("cards") ? `${sum("cards")} cards, ${use}` : use;
}

function row(nodes: readonly [NodeSummary, ...NodeSummary[]]): string[] {
  const [{ role, state, kubelet = "-", runtime = "-" }] = nodes;
  const name = state === "Ready" && nodes.length > 1 ? `${nodes.length} nodes` : few(nodes.map((node) => node.name));
  return [name, role, state, kubelet, runtime, gpuText(nodes.flatMap(({ gpu }) => gpu ?? []))];
}

/** On a large cluster, workers with the same state and versions share a row. */
function nodeRows(nodes: readonly NodeSummary[], all: boolean): string[][] {
  const folds = !all && nodes.length > MOST_UNFOLDED;
  const likeness = ({ name, role, state, kubelet, runtime }: NodeSummary): string =>
    folds && role === "worker" ? JSON.stringify([state, kubelet, runtime]) : name;
  return [["NODE", "ROLE", "STATE", "KUBELET", "RUNTIME", "GPUS"], ...[...groupBy(nodes, likeness).values()].map(row)];
}

const MOST_CAUSES = 6;

function distance(time: string, now: number): string {
  const span = Math.abs(Date.parse(time) - now);
  const minutes = Math.floor(span / 60_000);
  const text =
    span > 2 * DAY
      ? `${Math.floor(span / DAY)} days`
      : minutes > 120
        ? `${Math.floor(minutes / 60)} h`
        : `${minutes} min`;
  return Date.parse(time) > now ? `in ${text}` : `${text} ago`;
}

function facts({ vip, etcd, firstExpiry, lastBackup }: Summary, now: number): string[][] {
  const sick = etcd.filter(({ healthy }) => !healthy).map(({ name }) => name);
  const expiry = firstExpiry && `first expiry ${distance(firstExpiry.at, now)}: ${firstExpiry.name}`;
  return [
    ["VIP", `${vip.address} ${vip.holder ? `on ${vip.holder}` : "has no holder"}`],
    [
      "etcd",
      `${etcd.length - sick.length} of ${etcd.length} healthy${sick.length > 0 ? `; not ${sick.join(", ")}` : ""}`,
    ],
    ["Certificates", expiry ?? "unknown"],
    [
      "Last backup",
      lastBackup ? `${distance(lastBackup.at, now)}, on ${lastBackup.node}` : "none found on the control planes",
    ],
  ];
}

function appRows({ apps }: Summary): string[][] {
  return [...groupBy(apps, ({ kind }) => kind)].map(([kind, ofKind]) => {
    const counts = [...groupBy(ofKind, ({ state }) => state)].map(([state, alike]) =>
      state === "failing" ? `FAILING: ${few(alike.map(({ name }) => name))}` : `${alike.length} ${state}`,
    );
    return [kind === "add-on" ? "Add-ons" : "Workspaces", counts.sort().join("; ")];
  });
}

function layerRows({ layers }: Summary): string[][] {
  const cells = layers.map(({ name, version, state }) => [
    `${name} ${version ?? ""}`,
    state.replace("failing", "FAILING"),
  ]);
  const half = Math.ceil(cells.length / 2);
  return cells.slice(0, half).map((cell, row) => [...cell, "", ...(cells[half + row] ?? ["", ""])]);
}

function causeText(
  { subject, nodes, found, remedy, warning, consequences }: Told,
  index: number,
  all: boolean,
): string {
  const title = warning ? "Warning" : index === 0 ? "FIRST CAUSE" : "ALSO";
  const count = consequences.length;
  const following = all ? consequences.map((each) => `  Hence: ${each}`) : [];
  const counted =
    count > 0 && !all ? [`  It explains ${count} more ${count === 1 ? "fault" : "faults"}, which --all lists.`] : [];
  const where = all || nodes.length === 0 ? nodes : [few(nodes)];
  return [`${title} [${subject}] ${placed(where, found)}`, `  Fix: ${remedy}`, ...following, ...counted].join("\n");
}

export function screen(summary: Summary, now: number, all: boolean): string {
  const { cluster, version, nodes, causes, notes } = summary;
  const shown = all ? causes : causes.slice(0, MOST_CAUSES);
  const blocks = [
    `Cluster ${cluster}: ${version ? `Kubernetes ${version}` : "the API does not answer"}`,
    columns(nodeRows(nodes, all)),
    columns([...facts(summary, now), ...appRows(summary)]),
    columns(layerRows(summary)),
    ...sharingBlocks(summary, all),
    notes.join("\n"),
    shown.map((cause, index) => causeText(cause, index, all)).join("\n") || "No problem found.",
    shown.length < causes.length ? `--all lists ${causes.length - shown.length} more.` : "",
  ];
  return printable(blocks.filter(Boolean).join("\n\n"));
}

export interface StatusOptions extends StackOptions {
  readonly json?: boolean;
  readonly all?: boolean;
}

export async function runStatus(options: StatusOptions): Promise<number> {
  const { site, ask } = await openStack(options);
  const summary = summarize(await observe(site, ask));
  console.log(options.json ? JSON.stringify(summary, null, 2) : screen(summary, Date.now(), options.all ?? false));
  return summary.ok ? 0 : 1;
}
