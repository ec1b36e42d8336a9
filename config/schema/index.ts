import type { z } from "zod";
import { appSections } from "../apps/schema";
import { backup, checks, cluster, containerd, network, os } from "./cluster";
import { section } from "./formats";
import * as layers from "./layers";
import { mirror } from "./mirror";
import { nodeGroups } from "./node-groups";
import { nodes, ssh } from "./nodes";
import { registries } from "./registries";
import { verify } from "./verify";
import { versions } from "./versions";

/** The stack's keys without their `gpuplane:` prefix, and without the secret ones. */
export const stackSchema = section({
  cluster,
  network,
  ssh,
  nodes,
  nodeGroups,
  os,
  containerd,
  mirror,
  registries,
  versions,
  checks,
  backup,
  verify,
  ...layers,
  ...appSections,
});

export type Stack = z.output<typeof stackSchema>;

type Salvaged<T> = T extends readonly (infer Item)[]
  ? readonly (Salvaged<Item> | undefined)[]
  : T extends object
    ? { readonly [Key in keyof T]?: Salvaged<T[Key]> }
    : T;

/** A stack in which whatever is missing or malformed is undefined, so that rules can still judge the rest. */
export type Draft = Salvaged<Stack>;
