import { readFileSync } from "node:fs";
import { isSeq, parse, parseDocument } from "yaml";
import { publicHostKey } from "../hosts/keys";
import { paths } from "../paths";
import { writeAtomically } from "../support/cache";
import type { SandboxNode } from "../topology";

const NODES = "gpuplane:nodes";

function nodesIn(text: string): SandboxNode[] {
  return (parse(text) as { config?: Record<string, SandboxNode[]> }).config?.[NODES] ?? [];
}

export function nodesInStackFile(): SandboxNode[] {
  return nodesIn(readFileSync(paths.stackFile, "utf8"));
}

/** A stack file's text with the nodes that it lacks. Every other edit in it stays. */
export function withNodes(text: string, nodes: readonly { readonly name: string }[]): string {
  const document = parseDocument(text);
  const list = document.getIn(["config", NODES]);
  if (!isSeq(list))
    throw new Error(`The stack file has no list ${NODES} to add workers to. Put it back, or run "reset".`);
  const listed = new Set<string>(nodesIn(text).map(({ name }) => name));
  for (const node of nodes) if (!listed.has(node.name)) list.add(node);
  return document.toString({ lineWidth: 0 });
}

/** The hosts must have been booted once, which makes their keys. */
export async function addToStackFile(nodes: readonly SandboxNode[]): Promise<void> {
  const entries = nodes.map((node) => ({ ...node, hostKey: publicHostKey(node.name) }));
  await writeAtomically(paths.stackFile, withNodes(readFileSync(paths.stackFile, "utf8"), entries));
}

export async function setInStackFile(path: readonly (string | number)[], value: unknown): Promise<void> {
  const document = parseDocument(readFileSync(paths.stackFile, "utf8"));
  document.setIn(["config", ...path], value);
  await writeAtomically(paths.stackFile, document.toString({ lineWidth: 0 }));
}

export function setNodeState(node: string, state: string): Promise<void> {
  return setInStackFile([NODES, nodesInStackFile().findIndex(({ name }) => name === node), "state"], state);
}

export async function switchOff(sections: readonly string[]): Promise<void> {
  for (const section of sections) await setInStackFile([`gpuplane:${section}`, "enabled"], false);
}
