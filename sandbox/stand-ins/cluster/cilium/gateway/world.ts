import { Cache, Controller } from "../../kube/controller";
import * as api from "../../kube/gateway-api";
import { NAMESPACE, SECRET, Secret, Service } from "../../kube/kinds";
import { KubeObject } from "../../kube/objects";

export const CONTROLLER_NAME = "io.cilium/gateway-controller";

/** Everything that decides what a Gateway does. */
export interface World {
  /** Only Cilium's. */
  readonly classes: readonly api.GatewayClass[];
  readonly gateways: readonly api.Gateway[];
  readonly listenerSets: readonly api.ListenerSet[];
  readonly routes: readonly api.HttpRoute[];
  readonly grants: readonly api.ReferenceGrant[];
  readonly namespaces: readonly KubeObject[];
  readonly secrets: readonly Secret[];
  readonly services: readonly Service[];
}

export function watchGatewayApi(controller: Controller, services: Cache<Service>): () => World {
  const classes = controller.watch(api.GATEWAY_CLASS);
  const gateways = controller.watch(api.GATEWAY);
  const listenerSets = controller.watch(api.LISTENER_SET);
  const routes = controller.watch(api.HTTP_ROUTE);
  const grants = controller.watch(api.REFERENCE_GRANT);
  const namespaces = controller.watch(NAMESPACE);
  const secrets = controller.watch(SECRET, { fieldSelector: "type=kubernetes.io/tls" });
  return () => ({
    classes: classes.items.filter(({ spec }) => spec.controllerName === CONTROLLER_NAME),
    gateways: gateways.items.filter(({ metadata }) => !metadata.deletionTimestamp),
    listenerSets: listenerSets.items,
    routes: routes.items,
    grants: grants.items,
    namespaces: namespaces.items,
    secrets: secrets.items,
    services: services.items,
  });
}
