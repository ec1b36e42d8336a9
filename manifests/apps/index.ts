import { hostnameOf, isBare } from "../../config/apps/names";
import type { RouteSettings } from "../../config/apps/schema";
import type { Site } from "../../config/site";
import { GATEWAY } from "../gateway";
import type { KubernetesObject } from "../object";
import { localStorageClass } from "./local";
import { nfsStorageClass } from "./nfs";
import { workspaceObjects } from "./workspace";

const STRIP = { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/" } } };

export function routeObject(route: RouteSettings, hostname: string): KubernetesObject {
  const { name, namespace, service, port, protocol, path, stripPath } = route;
  const grpc = protocol === "grpc";
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: grpc ? "GRPCRoute" : "HTTPRoute",
    metadata: { name, namespace },
    spec: {
      // gRPC gets its HTTP/2 from TLS.
      parentRefs: [{ ...GATEWAY, ...(grpc && { sectionName: "https" }) }],
      ...(!isBare(route) && { hostnames: [hostname] }),
      rules: [
        {
          ...(path && { matches: [{ path: { type: "PathPrefix", value: path } }] }),
          ...(stripPath && { filters: [STRIP] }),
          backendRefs: [{ name: service, port }],
        },
      ],
    },
  };
}

/** The objects of the storage class, the workspaces and the routes, without namespaces and Secrets. */
export function appManifests({ apps, gateway }: Site): Record<string, KubernetesObject[]> {
  const workspaces = apps.workspaces.map((workspace): [string, KubernetesObject[]] => {
    const {
      account,
      config,
      claim,
      mounts,
      peers,
      services,
      apps: ports,
      statefulSet,
    } = workspaceObjects(workspace, apps.cluster);
    return [
      `workspace-${workspace.name}`,
      [
        account,
        config,
        ...(claim ? [claim] : []),
        ...mounts.flatMap(({ volume, claim }) => [volume, claim]),
        peers,
        ...services,
        ...ports,
        statefulSet,
      ],
    ];
  });
  const routes = gateway ? apps.routes.map((route) => routeObject(route, hostnameOf(route, gateway.domain))) : [];
  return {
    ...(apps.nfs && { storage: [nfsStorageClass(apps.nfs)] }),
    ...(apps.local && { "local-storage": [localStorageClass(apps.local)] }),
    ...Object.fromEntries(workspaces),
    ...(routes.length > 0 && { routes }),
  };
}
