import { groupBy } from "../../../config/group-by";
import { printable } from "../../../hosts/checks/format";
import { placed, type Told } from "../causes";
import { DAY } from "../causes/hosts";
import { columns } from "../columns";
import { few } from "../lists";
import { nodeRows } from "./node-rows";
import type { Summary } from "./summary";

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
    notes.join("\n"),
    shown.map((cause, index) => causeText(cause, index, all)).join("\n") || "No problem found.",
    shown.length < causes.length ? `--all lists ${causes.length - shown.length} more.` : "",
  ];
  return printable(blocks.filter(Boolean).join("\n\n"));
}
