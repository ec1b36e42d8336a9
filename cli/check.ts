import type { Site } from "../config/site";
import { isRefusal, mergeFindings, printable, verdictOf } from "../hosts/checks/format";
import { inspect } from "../hosts/inspect";
import { columns } from "../lib/columns";
import type { Finding } from "../lib/finding";
import { nameList } from "../lib/lists";
import { projectOf } from "./project";
import { stackSecrets } from "./stack-secrets";

/** Runs the checks of `preview` and `up`, and returns the exit status. */
export async function runCheck(
  loaded: { site: Site; stackName: string | undefined; file: string },
  options: { json: boolean },
): Promise<number> {
  const { site, stackName, file } = loaded;
  // Where the program would run, for the state, the cache and relative paths in the stack file.
  process.chdir(projectOf(file));
  const findings = mergeFindings((await inspect(site, await stackSecrets(file, stackName), stackName)).findings);
  const ok = !findings.some(isRefusal);
  console.log(options.json ? JSON.stringify({ ok, findings }, null, 2) : report(site, findings));
  return ok ? 0 : 1;
}

function report(site: Site, findings: readonly Finding[]): string {
  const count = (verdict: string): number => findings.filter((finding) => verdictOf(finding) === verdict).length;
  const summary = `${count("refused")} refused, ${count("warning")} warned of, ${count("waived")} waived.`;
  if (findings.length === 0) return `No check found a problem with ${nameList(site.nodes.map(({ name }) => name))}.`;
  const rows = findings.flatMap((finding) => {
    const text = [...finding.found.split("\n"), `Why: ${finding.why}`, `Fix: ${finding.remedy}`];
    const nodes =
      finding.nodes.length > 0 ? nameList(finding.nodes, "\n").replace(" and ", "\nand ").split("\n") : ["-"];
    return Array.from({ length: Math.max(text.length, nodes.length) }, (_, line) => [
      line === 0 ? verdictOf(finding) : "",
      line === 0 ? finding.id : "",
      nodes[line] ?? "",
      text[line] ?? "",
    ]);
  });
  return printable(`${columns([["RESULT", "CHECK", "NODES", "FOUND"], ...rows])}\n\n${summary}`);
}
