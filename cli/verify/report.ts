import { printable } from "../../hosts/checks/format";
import { groupBy } from "../../lib/collections";
import { columns } from "../../lib/columns";
import { isAccepted, type Result } from "./suite";

const MOST_UNFOLDED = 8;

function lines({ detail, cause, remedy }: Result): string[] {
  return [detail, ...(cause ? [`Cause: ${cause}`] : []), ...(remedy ? [`Fix: ${remedy}`] : [])];
}

function count(results: readonly Result[], status: Result["status"]): number {
  return results.filter((result) => result.status === status).length;
}

/** A check that was accepted on many nodes takes one row. */
function folded(results: readonly Result[]): Result[] {
  const alike = groupBy(results, (result) => (isAccepted(result) ? `${result.id} ${result.status}` : result));
  return [...alike.values()].flatMap((group) => {
    if (group.length <= MOST_UNFOLDED) return group;
    const [first] = group;
    return { ...first, node: `${group.length} nodes`, detail: `as on ${first.node ?? ""}: ${first.detail}` };
  });
}

export function table(results: readonly Result[]): string {
  const rows = folded(results).map((result) => {
    const verdict = result.waived ? "skipped (waived)" : result.status;
    return [
      isAccepted(result) ? verdict : verdict.toUpperCase(),
      result.id,
      result.node ?? "",
      printable(lines(result).join("\n")),
    ];
  });
  const waived = results.filter((result) => result.waived).length;
  const totals = `${count(results, "passed")} passed, ${count(results, "failed")} failed, ${count(results, "skipped")} skipped (${waived} waived)`;
  return `${columns([["RESULT", "CHECK", "NODE", "DETAIL"], ...rows])}\n\n${results.every(isAccepted) ? "Accepted" : "Not accepted"}: ${totals}.`;
}

function xml(text: string): string {
  return printable(text).replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function testCase(result: Result): string {
  const { id, node, status, waived, detail } = result;
  const start = `    <testcase classname="gpuplane.verify" name="${xml(node ? `${id}:${node}` : id)}">`;
  const text = xml(lines(result).join("\n"));
  const body = {
    passed: `<system-out>${text}</system-out>`,
    failed: `<failure message="${xml(detail)}">${text}</failure>`,
    skipped: `<skipped message="${xml(`${waived ? "waived" : "not waived"}: ${detail}`)}"/>`,
  };
  return `${start}${body[status]}</testcase>`;
}

export function junit(cluster: string, results: readonly Result[], seconds: number): string {
  const totals = `tests="${results.length}" failures="${count(results, "failed")}" errors="0" skipped="${count(results, "skipped")}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<testsuites>",
    `  <testsuite name="${xml(cluster)}" ${totals} time="${seconds.toFixed(1)}">`,
    ...results.map(testCase),
    "  </testsuite>",
    "</testsuites>",
    "",
  ].join("\n");
}
