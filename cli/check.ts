import type { Site } from "../config/site";
import type { Finding } from "../hosts/checks/finding";
import { isRefusal, mergeFindings, printable, verdictOf } from "../hosts/checks/format";
import { inspect } from "../hosts/inspect";
import { stackSecrets } from "./stack-secrets";

/** Runs the checks of `preview` and `up`, and returns the exit status. */
export async function runCheck(
  loaded: { site: Site; stackName: string | undefined; file: string },
  options: { json: boolean },
): Promise<number> {
  const { site, stackName, file } = loaded;
  const findings = mergeFindings((await inspect(site, await stackSecrets(file, stackName), stackName)).findings);
  const ok = !findings.some(isRefusal);
  console.log(options.json ? JSON.stringify({ ok, findings }, null, 2) : report(site, findings));
  return ok ? 0 : 1;
}

function report(site: Site, findings: readonly Finding[]): string {
  const count = (verdict: string): number => findings.filter((finding) => verdictOf(finding) === verdict).length;
  const summary = `${count("refused")} refused, ${count("warning")} warned of, ${count("waived")} waived.`;
  if (findings.length === 0) return `No check found a problem with ${site.nodes.map(({ name }) => name).join(", ")}.`;
  const rows = findings.flatMap((finding) => {
    const text = [...finding.found.split("\n"), `Why: ${finding.why}`, `Fix: ${finding.remedy}`];
    const nodes = finding.nodes.length > 0 ? finding.nodes : ["-"];
    return Array.from({ length: Math.max(text.length, nodes.length) }, (_, line) => [
      line === 0 ? verdictOf(finding) : "",
      line === 0 ? finding.id : "",
      nodes[line] ?? "",
      text[line] ?? "",
    ]);
  });
  return printable(`${table([["RESULT", "CHECK", "NODES", "FOUND"], ...rows])}\n\n${summary}`);
}

/** The last column is left unwrapped, so that a command in it can be copied. */
function table(rows: readonly (readonly string[])[]): string {
  const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
