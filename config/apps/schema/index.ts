import { z } from "zod";
import * as is from "../../schema/formats";
import { addon, local, nfs } from "./charts";
import { team } from "./team";
import { workspace } from "./workspace";

export const route = is.section({
  name: is.shortName.describe("The route's name, and the first part of its host name."),
  namespace: is.shortName.describe("The Service's namespace."),
  createNamespace: is.flag.default(true).describe("Makes the namespace if it is missing. It is never deleted."),
  service: is.shortName.describe("The Service. It may be deployed later."),
  port: is.port.describe("The Service's port."),
  protocol: is.oneOf("http", "grpc").default("http").describe("An HTTPRoute or a GRPCRoute."),
  hostname: z
    .union([is.hostname, is.address], { error: "write a name in lower case, or the Gateway's address." })
    .optional()
    .describe("Default: `<name>.<gateway.domain>`. With `gateway.address` here, and a `path`, clients need no DNS."),
  path: is
    .text("(?:/[\\w~][-\\w.~]*)+", "write a path such as /mlflow, with no slash at its end.")
    .optional()
    .describe("Takes only the requests under this path. Not for gRPC."),
  stripPath: is.flag.default(false).describe("Removes `path` before the request reaches the Service."),
});

export type RouteSettings = z.output<typeof route>;

export const appSections = {
  storage: is
    .section({
      nfs: nfs.optional().describe("A storage class on an NFS server that the site already has."),
      local: local.optional().describe("A storage class on the nodes' own disks."),
    })
    .prefault({})
    .describe("Persistent volumes."),
  teams: is.list(team).default([]).describe("Groups of people, each with a namespace and a quota."),
  workspaces: is.list(workspace).default([]).describe("Development machines with SSH."),
  routes: is.list(route).default([]).describe("Services to publish on the shared Gateway."),
  addons: is.list(addon).default([]).describe("Further Helm charts from the mirror, and plain manifests."),
};
