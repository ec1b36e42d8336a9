import type { z } from "zod";
import { MOST_NODES } from "../nodes/limit";
import * as is from "./formats";
import { node } from "./nodes";
import { fieldsOf, unwrap } from "./walk";

/** A node's keys, none required and none with a default: those apply once a member's are laid over its group's. */
function optionalKeys(schema: z.ZodType, describe: (key: string) => string, parent = ""): Record<string, z.ZodType> {
  const loosened = [...fieldsOf(schema)].map(([key, field]): [string, z.ZodType] => {
    const inner = fieldsOf(field).size > 0 ? is.section(optionalKeys(field, describe, `${parent}${key}.`)) : field;
    return [
      key,
      unwrap(inner)
        .optional()
        .describe(describe(`${parent}${key}`)),
    ];
  });
  return Object.fromEntries(loosened);
}

/** What no two machines have in common. */
const OWN = { name: true, address: true, hostKey: true } as const;
export const OWN_KEYS: readonly string[] = Object.keys(OWN);
export const sharedSettings = node.omit(OWN).extend({ ssh: node.shape.ssh.unwrap().omit({ address: true }) });

export const run = is.section({
  names: is
    .text(
      "(?=.{1,63}$)[-a-z0-9.]*#+[-a-z0-9.]*",
      "write a node's name in lower case, with one row of # where its number goes: gpu-### gives gpu-001, gpu-002 and so on.",
    )
    .describe("The members' names, with a `#` for each digit of the number: `gpu-###` gives `gpu-001`."),
  firstNumber: is.integer(0, 999_999).default(1).describe("The number of the first member."),
  firstAddress: is.address.describe("The address of the first member. Each further one has the next."),
  count: is.integer(0, MOST_NODES).describe("How many numbers the run has, those in `skip` included."),
  skip: is
    .list(is.text("(?![0-9]+$)[-a-z0-9.]{1,63}", "write the member's whole name, such as gpu-013."))
    .default([])
    .describe("Names of the run that are no members. The others keep their names and addresses."),
});

const member = is.section({
  ...optionalKeys(node, (key) => `As \`nodes[].${key}\`, for this member.`),
  name: node.shape.name,
});

const group = is.section({
  name: is.labelText.optional().describe("A caption for readers. Nothing is named after it."),
  ...optionalKeys(sharedSettings, (key) => `As \`nodes[].${key}\`, for every member.`),
  run: run.optional().describe("Members with consecutive numbers and addresses."),
  members: is
    .list(member)
    .default([])
    .describe(
      "The members; beside `run`, those of it that differ. Mappings are merged over the group's, lists replace.",
    ),
});

export const nodeGroups = is
  .list(group)
  .default([])
  .describe(
    "Machines that share settings, beside those in `nodes`. A member takes every key of a node, and a group all but `address`, `ssh.address` and `hostKey`.",
  );
