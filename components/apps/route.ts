import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { hostnameOf, isBare } from "../../config/apps/names";
import type { clusterProfile } from "../../config/apps/profile";
import { resolvesInPods, routeProblems } from "../../config/apps/route-problems";
import { route } from "../../config/apps/schema";
import { routeObject } from "../../manifests/apps";
import { App, type AppOptions, argumentsOf, checkedArguments, ensureNamespace } from "./app";

/** The keys of an item of `routes`, as plain values. */
export interface RouteArgs extends Omit<z.input<typeof route>, "name"> {
  /** Default: the resource's name. */
  readonly name?: string;
  /** The cluster stack's output `clusterProfile`. Without it, `hostname` is needed. */
  readonly cluster?: string | z.input<typeof clusterProfile>;
}

const KIND = { key: "routes", schema: route, judge: routeProblems } as const;

/** Not ResolvedRefs: the Service may be deployed later. */
const ACCEPTED = {
  "pulumi.com/waitFor": 'jsonpath={.status.parents[0].conditions[?(@.type=="Accepted")].status}=True',
  "pulumi.com/timeoutSeconds": "180",
};

/** Publishes a Service on the shared Gateway. */
export class Route extends App {
  readonly hostname: string;
  readonly url: string;

  constructor(name: string, args: RouteArgs, opts: AppOptions) {
    const { settings, cluster } = checkedArguments(KIND, name, args);
    super("Route", name, opts);
    this.hostname = hostnameOf(settings, cluster?.gateway?.domain ?? "");
    this.url = `https://${this.hostname}${settings.path ?? ""}`;
    if (!opts.quiet && cluster?.gateway && !isBare(settings) && !resolvesInPods(this.hostname, cluster.gateway)) {
      const remedy = "Add it to gateway.hostnames in the cluster's stack, or to the site's DNS.";
      void pulumi.log.warn(`Pods may not resolve ${this.hostname}. ${remedy}`, this);
    }

    const namespace = settings.createNamespace
      ? ensureNamespace(`route-${name}`, { name: settings.namespace }, this.following())
      : undefined;
    const object = routeObject(settings, this.hostname);
    new k8s.apiextensions.CustomResource(name, argumentsOf(object, ACCEPTED), this.following(namespace));
    this.registerOutputs({ url: this.url });
  }
}
