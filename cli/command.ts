import { type Command, InvalidArgumentError } from "commander";

let status = 0;

/** A subcommand that reads a stack file. */
export function stackCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .option("-s, --stack <name>", "read Pulumi.<name>.yaml (default: PULUMI_STACK, the only one, or the selected one)")
    .option("-f, --file <path>", "read this stack file instead");
}

/** Commander drops what an action returns. */
export function exitWith(exitStatus: number): void {
  status = exitStatus;
}

export function takeExitStatus(): number {
  const taken = status;
  status = 0;
  return taken;
}

// Parsers of options' values.

/** Words with commas between, from any number of uses of the option, in the order of `known`. */
export function listOf<T extends string>(known: readonly T[]): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier = []) => {
    const words = text.split(",").map((word) => word.trim());
    const unknown = words.find((word) => !known.includes(word as T));
    if (unknown === undefined) return known.filter((word) => words.includes(word) || earlier.includes(word));
    throw new InvalidArgumentError(`There is no "${unknown}". Choose from ${known.join(", ")}, with commas between.`);
  };
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Write a whole number from ${min} to ${max}.`);
  };
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}
