import { groupBy } from "../../lib/collections";
import type { Finding } from "../../lib/finding";
import { nameList } from "../../lib/lists";

/** How many findings of one check and verdict are spelt out. Many differ from host to host only in a figure. */
const MOST_OF_A_KIND = 5;

/** Findings that differ only in their nodes become one. Refusals come first. */
export function mergeFindings(findings: readonly Finding[]): Finding[] {
  const alike = groupBy(findings, (each) => JSON.stringify([kindOf(each), each.found, each.why, each.remedy]));
  return [...alike.values()]
    .map((group) => ({ ...group[0], nodes: nodesOf(group) }))
    .sort((a, b) => Number(isRefusal(b)) - Number(isRefusal(a)));
}

function kindOf(finding: Finding): string {
  return `${verdictOf(finding)} [${finding.id}]`;
}

function nodesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.flatMap(({ nodes }) => nodes))];
}

export function isRefusal(finding: Finding): boolean {
  return finding.severity === "refuse";
}

export function verdictOf(finding: Finding): "refused" | "warning" | "waived" {
  if (isRefusal(finding)) return "refused";
  return finding.waived ? "waived" : "warning";
}

/** Hosts and the mirror supply parts of the text, and a terminal would obey their control characters. */
export function printable(text: string): string {
  return text.replace(/(?!\n)\p{Cc}/gu, " ");
}

function where(nodes: readonly string[]): string {
  return nodes.length > 0 ? ` on ${nameList(nodes)}` : "";
}

function formatFinding(finding: Finding): string {
  const { nodes, found, why, remedy } = finding;
  return `${kindOf(finding)}${where(nodes)}: ${found}\n  Why: ${why}\n  Fix: ${remedy}`;
}

function formatKind([kind, findings]: [string, Finding[]]): string[] {
  // Only what concerns hosts grows with the site.
  const rest = new Set(findings.filter(({ nodes }) => nodes.length > 0).slice(MOST_OF_A_KIND));
  if (rest.size <= 1) return findings.map(formatFinding);
  const more = `${kind}${where(nodesOf([...rest]))}: ${rest.size} more findings like those above.`;
  return [...findings.filter((each) => !rest.has(each)).map(formatFinding), more];
}

export function formatFindings(findings: readonly Finding[]): string {
  return printable([...groupBy(mergeFindings(findings), kindOf)].flatMap(formatKind).join("\n\n"));
}
