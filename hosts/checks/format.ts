import type { Finding } from "./finding";

/** Findings that differ only in their nodes become one. Refusals come first. */
export function mergeFindings(findings: readonly Finding[]): Finding[] {
  const merged = new Map<string, Finding>();
  for (const finding of findings) {
    const { id, found, why, remedy } = finding;
    const key = JSON.stringify([id, verdictOf(finding), found, why, remedy]);
    merged.set(key, { ...finding, nodes: [...new Set([...(merged.get(key)?.nodes ?? []), ...finding.nodes])] });
  }
  return [...merged.values()].sort((a, b) => Number(isRefusal(b)) - Number(isRefusal(a)));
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

export function formatFindings(findings: readonly Finding[]): string {
  const blocks = mergeFindings(findings).map((finding) => {
    const { id, nodes, found, why, remedy } = finding;
    const where = nodes.length > 0 ? ` on ${nodes.join(", ")}` : "";
    return `${verdictOf(finding)} [${id}]${where}: ${found}\n  Why: ${why}\n  Fix: ${remedy}`;
  });
  return printable(blocks.join("\n\n"));
}
