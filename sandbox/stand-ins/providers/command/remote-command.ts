import { changedKeys, type Properties, reveal, secret, unknowns } from "../properties";
import type { ResourceType, StepContext } from "../resource";
import { commandInputs, commandState } from "./inputs";
import { runCommand } from "./session";

/** Inputs come back as they came, secret or not. Output is never secret merely because an input is. */
async function apply(
  verb: "create" | "update",
  inputs: Properties,
  previous: Properties,
  step: StepContext,
): Promise<Properties> {
  const echoed = { ...inputs, connection: secret(inputs.connection) };
  if (step.preview) return { ...echoed, ...unknowns(["stdout", "stderr"]) };
  const state = commandState.parse(reveal({ ...inputs, stdout: previous.stdout, stderr: previous.stderr }));
  const command = state[verb] ?? state.create;
  const { stdout, stderr } = command === undefined ? state : await runCommand(command, state, step);
  return { ...echoed, stdout, stderr };
}

export const remoteCommand: ResourceType = {
  inputs: commandInputs,
  diff(olds, news, state, ignored) {
    // As in the official provider, an ignored input is taken from the outputs, where it may have become secret.
    const kept = Object.fromEntries(Object.entries(state).filter(([key]) => ignored.includes(key)));
    return changedKeys(olds, { ...news, ...kept }).map((key) => ({ key, replaces: key === "triggers" }));
  },
  create: (inputs, step) => apply("create", inputs, {}, step),
  update: (inputs, state, step) => apply("update", inputs, state, step),
  async delete(saved, step) {
    const state = commandState.parse(reveal(saved));
    if (state.delete !== undefined) await runCommand(state.delete, state, step);
  },
};
