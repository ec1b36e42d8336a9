import { repeats } from "../../config/rules/rule";
import type { Site, SiteNode } from "../../config/site";
import { listedNodes } from "../../config/topology";
import { nameList } from "../../lib/lists";

export interface Wishes {
  readonly run?: string;
  readonly reboot?: boolean;
  /** Minutes to wait for the pods that may not be ended. */
  readonly wait?: number;
  /** Minutes that the command may take, and so may the reboot. */
  readonly timeout: number;
  /** PCI addresses. */
  readonly gone?: readonly string[];
  readonly abandon?: boolean;
}

export interface Request extends Wishes {
  readonly nodes: readonly SiteNode[];
}

/** Without it, a run only ends a maintenance that is open. */
export function hasWork({ run, reboot }: Wishes): boolean {
  return run !== undefined || reboot === true;
}

function problemWith(wishes: Wishes, count: number): string | undefined {
  const { run, wait, gone, abandon } = wishes;
  if (run?.trim() === "") return "The command after --run is empty.";
  if (abandon && (hasWork(wishes) || gone)) return "--abandon goes with none of --run, --reboot and --gone.";
  if (wait !== undefined && !hasWork(wishes)) return "--wait needs --run or --reboot.";
  if (count > 1 && (gone || abandon)) return `${gone ? "--gone" : "--abandon"} is for one node.`;
  return undefined;
}

function nodeNamed(site: Site, name: string, wishes: Wishes): SiteNode {
  const node = listedNodes(site).find((each) => each.name === name);
  if (!node)
    throw new Error(`There is no node ${name}. The stack has ${nameList(site.nodes.map((each) => each.name))}.`);
  if (node.state !== "present" && !wishes.abandon)
    throw new Error(
      `${name} has \`state: ${node.state}\`, so it is not maintained. --abandon ends an open maintenance.`,
    );
  if (node.hold && hasWork(wishes))
    throw new Error(`${name} has \`hold: true\`, which keeps it from being drained. Take that out first.`);
  return node;
}

/** Throws at what the command line and the stack file alone show to be wrong. */
export function requestOf(site: Site, names: readonly string[], wishes: Wishes): Request {
  const twice = repeats(names, (name) => name)[0]?.[0];
  const problem = twice === undefined ? problemWith(wishes, names.length) : `${twice} is named twice.`;
  if (problem) throw new Error(problem);
  return { ...wishes, nodes: names.map((name) => nodeNamed(site, name, wishes)) };
}
