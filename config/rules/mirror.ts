import { type Path, valueAt } from "../../lib/merge";
import { isDirectory, mirrorHost, REGISTRIES } from "../mirror";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";

/** The schema has refused `mirror.url`, so nothing can be said of the kind of mirror. */
export function hasBadUrl({ mirror }: Draft, asWritten: unknown): boolean {
  return !mirror || (mirror.url === undefined && valueAt(asWritten, ["mirror", "url"]) !== undefined);
}

/** Every key but `url` that names a repository or a URL. */
export function mirrorLocations({ mirror }: Draft): [Path, string][] {
  const locations: [Path, string | undefined][] = [
    ...(["registries", "otherRegistries"] as const).flatMap((key) =>
      Object.entries(mirror?.[key] ?? {}).map(([name, to]): [Path, string | undefined] => [["mirror", key, name], to]),
    ),
    [["mirror", "imageRepository"], mirror?.imageRepository],
    [["mirror", "bundleUrl"], mirror?.bundleUrl],
  ];
  return locations.flatMap(([path, to]): [Path, string][] => (to === undefined ? [] : [[path, to]]));
}

function* withoutServer(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const { mirror, network } = stack;
  const noServer = "mirror.url names no server";
  for (const key of ["address", "username", "kubernetesRepository", "bundleRepository", "bundlePath"]) {
    if (valueAt(asWritten, ["mirror", key]) === undefined) continue;
    yield problem(
      ["mirror", key],
      undefined,
      `${noServer}, so this would do nothing. Set mirror.url to one, or remove this key.`,
    );
  }
  for (const [path, to] of mirrorLocations(stack).filter(([, each]) => !each.includes("://"))) {
    yield problem(path, to, `${noServer} to hold this repository. Write the whole URL of its API root.`);
  }
  if (mirror?.url && mirror.bundleUrl) {
    yield problem(
      ["mirror", "bundleUrl"],
      mirror.bundleUrl,
      "mirror.url already names the bundle's folder. Remove one of them.",
    );
  }
  if (!isDirectory(mirror?.url) && !mirror?.bundleUrl && network?.dnsServers?.length === 0) {
    const remedy = "Name the mirror, or, on a site that has the internet, set network.dnsServers.";
    yield problem(
      ["mirror", "url"],
      undefined,
      `missing: without a mirror, hosts must resolve the publishers' names. ${remedy}`,
    );
  }
}

export function* mirrorKeysGoTogether(stack: Draft, asWritten: unknown): Iterable<Problem> {
  if (hasBadUrl(stack, asWritten)) return;
  if (!mirrorHost(stack.mirror)) yield* withoutServer(stack, asWritten);
  for (const name of REGISTRIES.filter((each) => stack.mirror?.otherRegistries?.[each])) {
    yield problem(
      ["mirror", "otherRegistries", name],
      undefined,
      "this registry has its place in mirror.registries. Move it there.",
    );
  }
}
