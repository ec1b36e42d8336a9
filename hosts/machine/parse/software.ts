import type { Program, SoftwareFacts, Unit } from "../facts";
import { type Report, settings } from "./report";

export function parseSoftware(report: Report): SoftwareFacts {
  return {
    programs: report.rows("program").map(parseProgram),
    daemons: report.rows("daemon").map(parseProgram),
    containers: report.rows("container").map(([runtime = "", ...name]) => ({ runtime, name: name.join("/") })),
    units: Object.fromEntries(report.lines("unit").join("\n").split("\n\n").flatMap(parseUnit)),
    proxyFiles: report.lines("proxy-file"),
  };
}

function parseProgram([name = "", path = "", banner = "", owner]: readonly string[]): Program {
  return { name, path, version: /v?\d+\.\d+\.\d+[^\s,]*/.exec(banner)?.[0], package: owner || undefined };
}

function parseUnit(block: string): [string, Unit][] {
  const { Id, LoadState, ActiveState: state = "", UnitFileState } = settings(block.split("\n"));
  if (Id === undefined || LoadState !== "loaded") return [];
  return [
    [
      Id,
      { state, active: ["active", "activating", "reloading"].includes(state), enabled: UnitFileState === "enabled" },
    ],
  ];
}
