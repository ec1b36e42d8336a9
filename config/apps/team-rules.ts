import { nameList } from "../../lib/lists";
import { quantity } from "../../lib/quantity";
import { gpuModesOn, layersOn } from "../layer-settings";
import { INFRASTRUCTURE_NAMESPACES } from "../layers";
import { problem, type Problem } from "../problems";
import { entries, type Rule, wellFormed } from "../rules/rule";
import type { Draft } from "../schema";
import { namespaceOf } from "./names";
import { team, type TeamSettings } from "./schema/team";
import { workspace, type WorkspaceSettings } from "./schema/workspace";

const RESERVED = /^(default$|kube-|gpuplane-|ws-|cilium-secrets$)/;

function* teamsAreApart(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const on = layersOn(stack);
  const addons = entries(stack.addons).map(([, each]) => each);
  for (const { path, item } of wellFormed(asWritten, "teams", team)) {
    const { name, quota } = item;
    const addon = addons.find((each) => (each.namespace ?? each.name) === name);
    const complain = (message: string): Problem => problem([...path, "name"], name, message);
    if (RESERVED.test(name) || INFRASTRUCTURE_NAMESPACES.some((each) => each === name)) {
      yield complain("a namespace of this name is the cluster's or a workspace's. Choose another.");
    } else if (addon) {
      yield complain(`the add-on ${addon.name} runs there, and members would get its rights. Choose another name.`);
    } else if (!on.cilium) {
      yield complain("the cilium layer is off, so nothing would keep the teams' pods apart. Turn it on.");
    }
    if (quota.gpuMemoryMiB !== undefined && quota.gpus === undefined && on.gpu && gpuModesOn(stack).includes("whole")) {
      const why = "nodes in the mode whole count cards and not memory, so this alone would limit nothing there.";
      yield problem([...path, "quota", "gpuMemoryMiB"], quota.gpuMemoryMiB, `${why} Add gpus.`);
    }
  }
}

/** What one replica takes of each quota, as far as the stack file tells. */
const TAKES: Readonly<Record<keyof TeamSettings["quota"], (each: WorkspaceSettings) => number>> = {
  gpus: ({ gpu }) => gpu?.count ?? 0,
  gpuMemoryMiB: ({ gpu }) => (gpu?.count ?? 0) * (gpu?.memoryMiB ?? 0),
  cpu: ({ cpu, cpuRequest = cpu }) => cpuRequest,
  memory: ({ memory }) => quantity(memory),
};

function* workspacesFitTheirTeams(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const workspaces = wellFormed(asWritten, "workspaces", workspace);
  const names = entries(stack.teams).map(([, { name }]) => name);
  for (const { path, item } of workspaces) {
    if (item.team && !names.includes(item.team) && !names.includes(undefined))
      yield problem([...path, "team"], item.team, "no team has this name. Correct it, or add the team.");
  }
  for (const { path, item } of wellFormed(asWritten, "teams", team)) {
    const own = workspaces.map((each) => each.item).filter((each) => namespaceOf(each) === item.name);
    if (own.length > 0 && item.podSecurity === "restricted")
      yield problem([...path, "podSecurity"], item.podSecurity, "its workspaces' sshd runs as root. Write baseline.");
    for (const key of Object.keys(TAKES) as (keyof typeof TAKES)[]) {
      const limit = item.quota[key];
      const takers = own.filter((each) => each.replicas * TAKES[key](each) > 0);
      const taken = takers.reduce((sum, each) => sum + each.replicas * TAKES[key](each), 0);
      // Cores have three decimals, which a sum of doubles blurs.
      if (limit === undefined || taken <= quantity(String(limit)) + 1e-6) continue;
      const found = `its workspaces ask for more (${nameList(takers.map(({ name }) => name))}), so a pod would be refused.`;
      yield problem([...path, "quota", key], limit, `${found} Raise it, or make them smaller.`);
    }
  }
}

export const TEAM_RULES: readonly Rule[] = [teamsAreApart, workspacesFitTheirTeams];
