import { Argument, Command, InvalidArgumentError } from "commander";
import { isUp, up } from "../sandbox/api";
import { runMain } from "../sandbox/support/entry";
import { say } from "../sandbox/support/progress";
import type { Context, Settings } from "./context";
import { DAY_TWO, PARTS } from "./parts";
import { describeMachine } from "./report/machine";
import { BASELINE } from "./report/measures";
import { figure, type Result, resultsOf, type Sample } from "./report/results";
import { resultTable } from "./report/tables";
import { stopAll } from "./timed";

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}

function seconds(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text) || Number(text) === 0) throw new InvalidArgumentError("It must be a number above 0.");
  return Number(text);
}

function workers(text: string): number {
  if (count(text) < 3) throw new InvalidArgumentError("The stack has two workers already, so it must be 3 or more.");
  return Number(text);
}

async function bench(asked: string[], { json, ...settings }: Settings & { json?: boolean }): Promise<void> {
  const names = asked.flatMap((name) => (name === DAY_TWO.name ? DAY_TWO.parts : name));
  if (settings.baseline !== undefined && names.includes("baseline")) {
    throw new Error("The part `baseline` measures B and --baseline gives it. Leave one out.");
  }
  if (!isUp()) await up();
  const machine = await describeMachine();
  const samples: Sample[] = [];
  const record: Context["record"] = (measure, value, note) => {
    samples.push({ measure, value, note });
    say(`  ${measure.name}: ${figure(value, measure.unit)}${note ? ` (${note})` : ""}`);
  };
  if (settings.baseline !== undefined) record(BASELINE, settings.baseline, "given, not measured in this run");
  try {
    for (const part of PARTS.filter(({ name, onRequest }) => (names.length > 0 ? names.includes(name) : !onRequest))) {
      say(`> ${part.name}`);
      await part.run({ settings, record });
    }
  } finally {
    // A late part that fails must not take an hour's figures with it.
    if (samples.length > 0) report(resultsOf(samples), machine, settings, json);
  }
}

function report(results: Result[], machine: Record<string, string>, settings: Settings, json?: boolean): void {
  const engine = {
    parallel: String(settings.parallel ?? "default"),
    PULUMI_SKIP_CHECKPOINTS: `${process.env.PULUMI_SKIP_CHECKPOINTS ?? "unset"} for up`,
  };
  const conditions = Object.entries({ ...machine, ...engine }).map(([name, value]) => `${name}: ${value}`);
  const text = `${resultTable(results)}\n\n${conditions.join("; ")}`;
  console.log(json ? JSON.stringify({ machine, engine, results }, undefined, 2) : text);
}

const partsHelp = [...PARTS, { name: DAY_TWO.name, about: DAY_TWO.parts.join(", "), onRequest: false }].map(
  ({ name, about, onRequest }) => `  ${name.padEnd(12)}${about}${onRequest ? " *" : ""}`,
);

const program = new Command("npm run bench --")
  .description("Measures gpuplane in the sandbox. A missed target is reported; only a failed run is an error.")
  .addArgument(new Argument("[parts...]", "what to measure").choices([...PARTS, DAY_TWO].map(({ name }) => name)))
  .option("--rounds <count>", "how often to measure each", count, 3)
  .option("--baseline <seconds>", "take this for B, and do not measure it", seconds)
  .option("--timeline", "print when each resource of each up started and ended, on stderr")
  .option("--parallel <count>", "pass this to pulumi", count)
  .option("--preview-nodes <counts>", "preview: the sites' sizes", (text) => text.split(",").map(count), [50, 500])
  .option("--with-checkpoints", "preview: also without PULUMI_SKIP_CHECKPOINTS")
  .option("--workers <count>", "fleet: how many in all", workers, 20)
  .option("--json", "print the results as JSON")
  .addHelpText("after", `\nParts (* only when named):\n${partsHelp.join("\n")}`)
  .action(bench);

// What is being timed has a session of its own, and would go on.
process.on("exit", stopAll);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

runMain(() => program.parseAsync().finally(stopAll));
