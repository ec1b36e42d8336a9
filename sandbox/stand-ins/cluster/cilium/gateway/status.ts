import { isDeepStrictEqual } from "node:util";
import { GROUP, Gateway, ListenerSet } from "../../kube/gateway-api";
import { loadBalancerAddress } from "../../kube/kinds";
import { conditionsFor } from "../../kube/objects";
import { BoundGateway, RouteVerdict } from "./attachment";
import { CONTROLLER_NAME } from "./world";

function listenerStatuses(bound: BoundGateway, owner: Gateway | ListenerSet): object[] {
  return bound.listeners
    .filter((listener) => listener.owner === owner)
    .map(({ spec: { name }, problem, routes }) => {
      const previous = owner.status?.listeners?.find((one) => one.name === name);
      const condition = conditionsFor(owner, previous);
      const unresolved = problem === "InvalidCertificateRef" || problem === "RefNotPermitted";
      const programmed = !problem && loadBalancerAddress(bound.service) !== undefined;
      return {
        name,
        attachedRoutes: routes.length,
        supportedKinds: [{ group: GROUP, kind: "HTTPRoute" }],
        conditions: [
          condition("Accepted", !problem || unresolved, problem && !unresolved ? problem : "Accepted"),
          condition("ResolvedRefs", !unresolved, unresolved ? problem : "ResolvedRefs"),
          condition("Programmed", programmed, programmed ? "Programmed" : problem ? "Invalid" : "Pending"),
        ],
      };
    });
}

/** As in Cilium, Programmed says that there is an address. A missing certificate shows only on its listener. */
export function gatewayStatus(bound: BoundGateway): object {
  const { gateway, service } = bound;
  const condition = conditionsFor(gateway, gateway.status);
  const address = loadBalancerAddress(service);
  return {
    addresses: address ? [{ type: "IPAddress", value: address }] : [],
    conditions: [
      condition("Accepted", true, "Accepted"),
      condition("Programmed", !!address, address ? "Programmed" : "AddressNotAssigned"),
    ],
    listeners: listenerStatuses(bound, gateway),
    attachedListenerSets: bound.listenerSets.filter(({ allowed }) => allowed).length,
  };
}

export function listenerSetStatus(bound: BoundGateway, set: ListenerSet, allowed: boolean): object {
  const condition = conditionsFor(set, set.status);
  const serving = bound.listeners.some(({ owner, problem }) => owner === set && !problem);
  const refusal = allowed ? "ListenersNotValid" : "NotAllowed";
  const programmed = serving && loadBalancerAddress(bound.service) !== undefined;
  return {
    conditions: [
      condition("Accepted", serving, serving ? "Accepted" : refusal),
      condition("Programmed", programmed, programmed ? "Programmed" : serving ? "Pending" : refusal),
    ],
    listeners: listenerStatuses(bound, set),
  };
}

export function routeStatus({ route, parents, resolved }: RouteVerdict): object {
  const previous = route.status?.parents ?? [];
  const ours = parents.map(({ parentRef, accepted }) => {
    const condition = conditionsFor(
      route,
      previous.find((one) => isDeepStrictEqual(one.parentRef, parentRef)),
    );
    return {
      parentRef,
      controllerName: CONTROLLER_NAME,
      conditions: [
        condition("Accepted", accepted === "Accepted", accepted),
        condition("ResolvedRefs", resolved === "ResolvedRefs", resolved),
      ],
    };
  });
  return { parents: [...previous.filter(({ controllerName }) => controllerName !== CONTROLLER_NAME), ...ours] };
}
