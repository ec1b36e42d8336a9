import { problem, type Problem } from "../problems";
import { hostnameOf, isBare } from "./names";
import type { ClusterProfile } from "./profile";
import type { RouteSettings } from "./schema";

type Gateway = NonNullable<ClusterProfile["gateway"]>;

function isDirectlyUnder(domain: string, hostname: string): boolean {
  return hostname.slice(hostname.indexOf(".") + 1) === domain;
}

function isCertified(hostname: string, { domain, hostnames }: Gateway): boolean {
  const listed = hostname.endsWith(`.${domain}`) && hostnames.includes(hostname);
  return hostname === domain || isDirectlyUnder(domain, hostname) || listed;
}

export function resolvesInPods(hostname: string, { domain, hostnames, wildcardDns }: Gateway): boolean {
  return hostname === domain || hostnames.includes(hostname) || (wildcardDns && isDirectlyUnder(domain, hostname));
}

/** Paths are from the route's own keys. Without `cluster`, only what is wrong anywhere is found. */
export function* routeProblems(route: RouteSettings, cluster?: ClusterProfile): Iterable<Problem> {
  if (route.protocol === "grpc" && route.path)
    yield problem(["path"], route.path, "gRPC has no paths to route by. Remove this key.");
  if (route.stripPath && !route.path)
    yield problem(["stripPath"], true, "there is no path to strip. Add one, or remove this key.");
  if (isBare(route) && route.protocol === "grpc")
    yield problem(["hostname"], route.hostname, "gRPC is routed by name. Write one.");
  else if (isBare(route) && !route.path)
    yield problem(
      ["path"],
      undefined,
      "missing: the address is everybody's, so a route there needs a path of its own.",
    );
  if (!cluster) {
    if (!route.hostname)
      yield problem(["hostname"], undefined, "missing: the Gateway's domain is not known. Add it, or pass `cluster`.");
    return;
  }
  const { gateway } = cluster;
  if (!gateway) {
    yield problem(["name"], route.name, "the cluster's gateway layer is off, so nothing would serve it. Turn it on.");
    return;
  }
  const hostname = hostnameOf(route, gateway.domain);
  if (!isBare(route) && !isCertified(hostname, gateway)) {
    const remedy = `Use NAME.${gateway.domain}, or list a deeper name under that domain in gateway.hostnames.`;
    yield problem(["hostname"], hostname, `the Gateway's certificate does not cover this name. ${remedy}`);
  }
}
