import { isIPv4 } from "node:net";
import type { Path } from "../../lib/merge";
import { problem, type Problem } from "../problems";
import { otherHostNames } from "../rules/names";
import { entries, type Rule } from "../rules/rule";
import type { Draft } from "../schema";
import { overlappedFolder } from "./host-folders";

function mountsOf({ workspaces }: Draft, key: "nfs" | "hostPath"): [Path, string | undefined][] {
  return entries(workspaces).flatMap(([index, { mounts }]) =>
    entries(mounts).map(([at, mount]): [Path, string | undefined] => [
      ["workspaces", index, "mounts", at, key],
      mount[key],
    ]),
  );
}

function* nfsServersResolve(stack: Draft): Iterable<Problem> {
  if (stack.network?.dnsServers?.length !== 0) return;
  const server = stack.storage?.nfs?.server;
  // The driver's pods resolve a Service's name. A host, which mounts an export itself, does not.
  const ofClass = server?.endsWith(`.svc.${stack.cluster?.dnsDomain}`) ? undefined : server;
  for (const [path, value] of [[["storage", "nfs", "server"], ofClass] as const, ...mountsOf(stack, "nfs")]) {
    const host = value?.split(":")[0];
    if (!host || isIPv4(host) || otherHostNames(stack).includes(host)) continue;
    const why = "network.dnsServers is empty, so nothing resolves this name.";
    yield problem(path, value, `${why} Add it to network.extraHosts, or write its address.`);
  }
}

function* classesDiffer({ storage: { nfs, local } = {} }: Draft): Iterable<Problem> {
  if (!nfs || !local) return;
  if (local.className && local.className === nfs.className)
    yield problem(["storage", "local", "className"], local.className, "storage.nfs has this name. Choose another.");
  if (local.defaultClass && nfs.defaultClass)
    yield problem(
      ["storage", "local", "defaultClass"],
      true,
      "only one class can be. Set storage.nfs.defaultClass to false.",
    );
}

function* foldersAreApart(stack: Draft): Iterable<Problem> {
  const data = entries(stack.nodes).flatMap(([, { dataDir }]) =>
    dataDir ? [`${dataDir}/containerd`, `${dataDir}/kubelet`] : [],
  );
  const volumes = stack.storage?.local?.path;
  const taken = volumes && overlappedFolder(volumes, data);
  if (taken)
    yield problem(["storage", "local", "path"], volumes, `this overlaps the node's own ${taken}. Choose another.`);
  for (const [path, folder] of mountsOf(stack, "hostPath")) {
    // A workspace's own check knows the system's folders.
    const exposed =
      folder && !overlappedFolder(folder) && overlappedFolder(folder, [...data, ...(volumes ? [volumes] : [])]);
    if (exposed)
      yield problem(path, folder, `this overlaps ${exposed}, which holds other pods' files. Choose another.`);
  }
}

export const STORAGE_RULES: readonly Rule[] = [nfsServersResolve, classesDiffer, foldersAreApart];
