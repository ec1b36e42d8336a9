// Finds, among a cluster's objects, those that do the work of ours.
import type { Site } from "../../config/site";
import { cidrRange, overlap, type Range, rangeOf } from "../../lib/ipv4";
import { valueAt } from "../../lib/merge";
import { GATEWAY_POOL, L2_POLICY, LAN_POOL } from "../../manifests/load-balancer";
import type { KubernetesObject } from "../../manifests/object";
import type { ClusterSetup } from "./setup";

export function ofKind({ objects }: ClusterSetup, kind: string): KubernetesObject[] {
  return objects.filter((object) => object.kind === kind);
}

export function liveObject(
  setup: ClusterSetup,
  kind: string,
  { name, namespace }: { readonly name: string; readonly namespace?: string },
): KubernetesObject | undefined {
  return ofKind(setup, kind).find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
}

export function addressOf(node: KubernetesObject): string | undefined {
  const addresses = (valueAt(node, ["status", "addresses"]) ?? []) as { type: string; address: string }[];
  return addresses.find(({ type }) => type === "InternalIP")?.address;
}

/** Its IPv4 blocks. */
export function rangesOf(pool: { readonly spec?: object }): Range[] {
  const blocks = (valueAt(pool.spec, ["blocks"]) ?? []) as { cidr?: string; start?: string; stop?: string }[];
  return blocks
    .filter(({ cidr, start }) => !(cidr ?? start ?? ":").includes(":"))
    .map(({ cidr, start = "", stop }) => (cidr ? cidrRange(cidr) : rangeOf(start, stop)));
}

export function poolsWithin(setup: ClusterSetup, range: Range): KubernetesObject[] {
  return ofKind(setup, "CiliumLoadBalancerIPPool").filter((pool) =>
    rangesOf(pool).some((each) => overlap(each, range)),
  );
}

/** For each of our objects whose work another has been doing, that one's name. Two pools may not share an address. */
export function namesInUse({ loadBalancer, gateway }: Site, setup: ClusterSetup): Record<string, string> {
  const policies = ofKind(setup, "CiliumL2AnnouncementPolicy");
  const [general] = loadBalancer ? poolsWithin(setup, rangeOf(loadBalancer.start, loadBalancer.stop)) : [];
  const found = {
    [LAN_POOL]: general,
    [GATEWAY_POOL]: gateway && poolsWithin(setup, rangeOf(gateway.address)).find((pool) => pool !== general),
    [L2_POLICY]: policies.length === 1 ? policies[0] : undefined,
  };
  return Object.fromEntries(
    Object.entries(found).flatMap(([ours, live]) => (live ? [[ours, live.metadata.name]] : [])),
  );
}

export function runsImage(daemonSet: KubernetesObject, image: string): boolean {
  const containers = (valueAt(daemonSet.spec, ["template", "spec", "containers"]) ?? []) as { image: string }[];
  return containers.some((container) => container.image.includes(image));
}

/** Names with their addresses, from the lines of a hosts file or of a Corefile's hosts block. */
export function hostLines(text: string): [name: string, address: string][] {
  return [...text.matchAll(/^[ \t]*(\d+(?:\.\d+){3})[ \t]+([^#\n]+)/gm)]
    .filter(([, address]) => !address?.startsWith("127."))
    .flatMap(([, address = "", names = ""]) =>
      names
        .trim()
        .split(/\s+/)
        .map((name): [string, string] => [name, address]),
    );
}
