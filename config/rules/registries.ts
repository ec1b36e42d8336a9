import { valueAt } from "../../lib/merge";
import { mirrorHost, REGISTRIES } from "../mirror";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { entries } from "./rule";

export function* registriesAreWhole({ registries, mirror }: Draft, asWritten: unknown): Iterable<Problem> {
  const mirrored = [
    ...(mirrorHost(mirror) ? REGISTRIES : []),
    ...Object.keys({ ...mirror?.registries, ...mirror?.otherRegistries }),
  ];
  for (const [index, { name = "" }] of entries(registries)) {
    const at = (key: string): (string | number)[] => ["registries", index, key];
    const has = (key: string): boolean => valueAt(asWritten, at(key)) !== undefined;
    if (mirrored.includes(name))
      yield problem(at("name"), name, "its images come through the mirror. Give the mirror's proxy the password.");
    if (name.endsWith(":443")) yield problem(at("name"), name, "leave :443 out, here and in the images' names.");
    if (has("username") && !has("password")) {
      const remedy = `Run: pulumi config set --secret --path 'registries[${index}].password'`;
      yield problem(at("password"), undefined, `missing: there is a username. ${remedy}`);
    }
    if (has("password") && !has("username")) yield problem(at("username"), undefined, "missing: there is a password.");
  }
}
