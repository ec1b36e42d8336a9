import { AllowedNamespaces, Gateway, HttpRoute, Listener, ListenerSet, Reference } from "../../kube/gateway-api";
import { Service, secretText } from "../../kube/kinds";
import { KubeObject, find, oldestFirst } from "../../kube/objects";
import { selects } from "../../kube/selectors";
import { World } from "./world";

export interface BoundRoute {
  readonly route: HttpRoute;
  /** Each rule's first backend, where that resolves. */
  readonly backends: readonly ({ readonly host: string; readonly port: number } | undefined)[];
}

export interface BoundListener {
  readonly owner: Gateway | ListenerSet;
  readonly spec: Listener;
  readonly certificate?: { readonly cert: string; readonly key: string };
  /** Why it does not serve, as a condition's reason. */
  readonly problem?: "UnsupportedProtocol" | "HostnameConflict" | "InvalidCertificateRef" | "RefNotPermitted";
  readonly routes: BoundRoute[];
}

export interface BoundGateway {
  readonly gateway: Gateway;
  readonly service: Service | undefined;
  readonly listeners: readonly BoundListener[];
  readonly listenerSets: readonly { readonly set: ListenerSet; readonly allowed: boolean }[];
}

export interface RouteVerdict {
  readonly route: HttpRoute;
  /** The reasons of the conditions Accepted, per parent of ours, and ResolvedRefs. */
  readonly parents: readonly { readonly parentRef: Reference; readonly accepted: string }[];
  readonly resolved: string;
}

export function serviceName({ metadata }: Gateway): string {
  return `cilium-gateway-${metadata.name}`;
}

/** An absent pattern covers every host. */
export function covers(pattern: string | undefined, host: string): boolean {
  return !pattern || pattern === host || (pattern.startsWith("*.") && host.endsWith(pattern.slice(1)));
}

function admits(world: World, rule: AllowedNamespaces | undefined, owner: KubeObject, guest: KubeObject): boolean {
  const { from = "Same", selector } = rule?.namespaces ?? {};
  const { namespace = "" } = guest.metadata;
  if (from === "Selector") return selects(selector, find(world.namespaces, undefined, namespace)?.metadata.labels);
  return from === "All" || (from === "Same" && owner.metadata.namespace === namespace);
}

function mayRefer(world: World, from: KubeObject, fromKind: string, to: Reference, toKind: string): boolean {
  const { namespace } = from.metadata;
  return (
    (to.namespace ?? namespace) === namespace ||
    world.grants.some(
      ({ metadata, spec }) =>
        metadata.namespace === to.namespace &&
        spec.from.some((one) => one.kind === fromKind && one.namespace === namespace) &&
        spec.to.some((one) => one.kind === toKind && (one.name ?? to.name) === to.name),
    )
  );
}

function follow<T extends KubeObject>(objects: readonly T[], from: KubeObject, to: Reference): T | undefined {
  return find(objects, to.namespace ?? from.metadata.namespace, to.name);
}

function bindListener(world: World, owner: Gateway | ListenerSet, spec: Listener): BoundListener {
  const listener = { owner, spec, routes: [] };
  if (spec.protocol === "HTTP") return listener;
  if (spec.protocol !== "HTTPS") return { ...listener, problem: "UnsupportedProtocol" };
  const reference = spec.tls?.certificateRefs?.[0];
  if (
    reference &&
    !mayRefer(world, owner, "parentRef" in owner.spec ? "ListenerSet" : "Gateway", reference, "Secret")
  ) {
    return { ...listener, problem: "RefNotPermitted" };
  }
  const secret = reference && follow(world.secrets, owner, reference);
  const [cert, key] = [secretText(secret, "tls.crt"), secretText(secret, "tls.key")];
  return cert && key ? { ...listener, certificate: { cert, key } } : { ...listener, problem: "InvalidCertificateRef" };
}

function bindGateway(world: World, gateway: Gateway): BoundGateway {
  const listenerSets = oldestFirst(world.listenerSets)
    .filter((set) => follow(world.gateways, set, set.spec.parentRef) === gateway)
    .map((set) => {
      const rule = gateway.spec.allowedListeners;
      return { set, allowed: rule?.namespaces?.from !== undefined && admits(world, rule, gateway, set) };
    });
  const listeners: BoundListener[] = [];
  for (const owner of [gateway, ...listenerSets.filter(({ allowed }) => allowed).map(({ set }) => set)]) {
    for (const spec of owner.spec.listeners) {
      const clashes = listeners.some((other) => other.spec.port === spec.port && other.spec.hostname === spec.hostname);
      listeners.push(
        clashes ? { owner, spec, routes: [], problem: "HostnameConflict" } : bindListener(world, owner, spec),
      );
    }
  }
  const service = find(world.services, gateway.metadata.namespace, serviceName(gateway));
  return { gateway, service, listeners, listenerSets };
}

function resolveBackends(world: World, route: HttpRoute): { bound: BoundRoute; resolved: string } {
  let resolved = "ResolvedRefs";
  const backends = (route.spec.rules ?? []).map(({ backendRefs: [reference] = [] }) => {
    if (!reference) return undefined;
    const service = follow(world.services, route, reference);
    const port = service?.spec.ports?.find((one) => one.port === reference.port)?.port;
    if (!mayRefer(world, route, "HTTPRoute", reference, "Service")) resolved = "RefNotPermitted";
    else if (!service?.spec.clusterIP || !port) resolved = "BackendNotFound";
    else return { host: service.spec.clusterIP, port };
    return undefined;
  });
  return { bound: { route, backends }, resolved };
}

/** Adds the route to the listeners that take it, and returns the reason of its condition Accepted. */
function attachRoute(world: World, bound: BoundRoute, parentRef: Reference, all: readonly BoundListener[]): string {
  const { route } = bound;
  const named = all.filter(
    ({ spec }) => (parentRef.sectionName ?? spec.name) === spec.name && (parentRef.port ?? spec.port) === spec.port,
  );
  if (named.length === 0) return "NoMatchingParent";
  const admitting = named.filter(({ owner, spec }) => admits(world, spec.allowedRoutes, owner, route));
  if (admitting.length === 0) return "NotAllowedByListeners";
  const { hostnames = [] } = route.spec;
  const matching = admitting.filter(
    ({ spec }) =>
      hostnames.length === 0 ||
      hostnames.some((host) => covers(spec.hostname, host) || covers(host, spec.hostname ?? "")),
  );
  for (const { routes } of matching) if (!routes.includes(bound)) routes.push(bound);
  return matching.length > 0 ? "Accepted" : "NoMatchingListenerHostname";
}

/** Works out which listeners each of Cilium's Gateways has, and which routes each listener. */
export function attach(world: World): { gateways: BoundGateway[]; routes: RouteVerdict[] } {
  const gateways = world.gateways
    .filter(({ spec }) => find(world.classes, undefined, spec.gatewayClassName))
    .map((gateway) => bindGateway(world, gateway));
  const listeners = gateways.flatMap((bound) => bound.listeners);
  const routes = oldestFirst(world.routes).map((route): RouteVerdict => {
    const { bound, resolved } = resolveBackends(world, route);
    const parents = (route.spec.parentRefs ?? []).flatMap((parentRef) => {
      const candidates: readonly KubeObject[] = parentRef.kind === "ListenerSet" ? world.listenerSets : world.gateways;
      const parent = follow(candidates, route, parentRef);
      const own = listeners.filter(({ owner }) => owner === parent);
      return own.length > 0 ? [{ parentRef, accepted: attachRoute(world, bound, parentRef, own) }] : [];
    });
    return { route, parents, resolved };
  });
  return { gateways, routes };
}
