import { lt } from "semver";
import { CA_ISSUER } from "../../../config/issuer";
import { NAMESPACES } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { staticHosts } from "../../../config/topology";
import { rangesOf } from "../../../hosts/adoption/live-objects";
import { contains } from "../../../lib/ipv4";
import { few } from "../../../lib/lists";
import { GATEWAY, WILDCARD_CERTIFICATE } from "../../../manifests/gateway";
import { announcementLease, GATEWAY_POOL, LAN_POOL } from "../../../manifests/load-balancer";
import { type ClusterState, isInfrastructure } from "../observe/cluster";
import {
  addressOf,
  conditionOf,
  explanation,
  holds,
  named,
  nameOf,
  refusalIn,
  routeTrouble,
  type Service,
} from "../observe/objects";
import type { Subject } from "./layers";
import { type Problem, REAPPLY, RUN_UP } from "./problem";

function gone(subject: Subject, what: string, remedy = REAPPLY): Problem[] {
  return [{ subject, found: `${what} does not exist`, remedy, standsAlone: true }];
}

function corefileProblems(site: Site, { corefile }: ClusterState): Problem[] {
  if (!site.coreDns.enabled) return [];
  const lines = corefile.split("\n").map((line) => line.trim().split(/\s+/));
  const forwarded = lines.find(([plugin]) => plugin === "forward")?.filter((word) => word !== "{");
  const upstream = forwarded?.slice(2).join(" ") ?? "";
  const listed = new Set(lines.flatMap(([address = "", ...names]) => names.map((name) => `${address} ${name}`)));
  const lacking = staticHosts(site).flatMap(({ address, names }) =>
    names.filter((name) => !listed.has(`${address} ${name}`)),
  );
  const faults = [
    ...(upstream === site.network.dnsServers.join(" ") ? [] : [`forwards to ${upstream || "nobody"}`]),
    ...(lacking.length > 0 ? [`lacks ${few(lacking)}`] : []),
  ];
  if (faults.length === 0) return [];
  const found = `CoreDNS's Corefile is not the stack's: it ${faults.join(" and ")}`;
  return [{ subject: "corefile", found, remedy: REAPPLY }];
}

function poolProblems(site: Site, { pools = [], l2Policies = [] }: ClusterState): Problem[] {
  const wanted = { [LAN_POOL]: site.loadBalancer?.start, [GATEWAY_POOL]: site.gateway?.address };
  const problems = Object.entries(wanted).flatMap(([usual, address]): Problem[] => {
    if (!address) return [];
    // One that came with the cluster has kept its name.
    const pool = named(pools, usual) ?? pools.find((each) => rangesOf(each).some((range) => contains(range, address)));
    const subject = usual === GATEWAY_POOL ? usual : "address-pools";
    if (!pool) return gone(subject, `The address pool ${usual}`);
    const { name } = pool.metadata;
    if (pool.spec?.disabled) {
      const remedy = `Remove \`spec.disabled\` with \`kubectl edit ciliumloadbalancerippool ${name}\`.`;
      return [{ subject, found: `The address pool ${name} is disabled`, remedy }];
    }
    const conflict = conditionOf(pool, "cilium.io/PoolConflict");
    if (conflict?.status !== "True") return [];
    const found = `The address pool ${name} overlaps another: ${explanation(conflict)}`;
    return [{ subject, found, remedy: "Delete or narrow the other CiliumLoadBalancerIPPool." }];
  });
  const unannounced = site.l2.enabled && l2Policies.length === 0;
  return [...problems, ...(unannounced ? gone("announcements", "The L2 announcement policy") : [])];
}

function isAnnounced({ leases, now }: ClusterState, service: Service): boolean {
  const { spec } = named(leases, `${NAMESPACES.cilium}/${announcementLease(service.metadata)}`) ?? {};
  const ends = Date.parse(spec?.renewTime ?? "") + (spec?.leaseDurationSeconds ?? 0) * 1000;
  return Boolean(spec?.holderIdentity) && ends >= now;
}

function serviceProblems(site: Site, cluster: ClusterState): Problem[] {
  if (!site.loadBalancer && !site.gateway) return [];
  return cluster.services
    .filter(({ spec }) => spec?.type === "LoadBalancer" && !spec.loadBalancerClass)
    .flatMap((service): Problem[] => {
      const warning = !isInfrastructure(service);
      const common = { subject: warning ? "team-service" : "load-balancer", warning } as const;
      if (!addressOf(service)) {
        const why = explanation(conditionOf(service, "cilium.io/IPAMRequestSatisfied"));
        const remedy = "Widen `loadBalancer`, free an address, or ask for one that is in the pool.";
        const pool = service.metadata.namespace === GATEWAY.namespace ? "gateway-pool" : "address-pools";
        return [
          { ...common, found: `The Service ${nameOf(service)} has no address: ${why}`, remedy, alsoAfter: [pool] },
        ];
      }
      if (!site.l2.enabled) return [];
      const isLocal = service.spec?.externalTrafficPolicy === "Local";
      if (isLocal && lt(site.versions.cilium, "1.20.2")) {
        const found = `The Service ${nameOf(service)} has externalTrafficPolicy: Local, which L2 announcements support only from Cilium 1.20.2`;
        return [{ ...common, found, remedy: "Set it to Cluster.", standsAlone: true }];
      }
      if (isAnnounced(cluster, service)) return [];
      const remedy = isLocal
        ? "With externalTrafficPolicy: Local only a node with one of its pods does. Start one, or set it to Cluster."
        : "Check that `l2.nodeSelector` matches a node, and read the log of Cilium's agent there.";
      const found = `No node announces ${addressOf(service)}, the address of the Service ${nameOf(service)}`;
      const through = site.nodes.map(({ name }) => name);
      return [{ ...common, found, remedy, alsoAfter: ["announcements", "cilium", "vip"], through }];
    });
}

function certificateProblems(site: Site, { issuers, certificates = [], now }: ClusterState): Problem[] {
  if (!site.certManager.enabled) return [];
  const issuer = named(issuers, CA_ISSUER);
  const problems = issuer ? [] : gone("issuer", `The ClusterIssuer ${CA_ISSUER}`);
  if (issuer && !holds(issuer, "Ready")) {
    const found = `The ClusterIssuer ${CA_ISSUER} is not ready: ${explanation(conditionOf(issuer, "Ready"))}`;
    problems.push({ subject: "issuer", found, remedy: REAPPLY });
  }
  const wildcard = `${GATEWAY.namespace}/${WILDCARD_CERTIFICATE}`;
  if (site.gateway && !named(certificates, wildcard))
    problems.push(...gone("certificate", `The Certificate ${wildcard}`));
  for (const certificate of certificates) {
    const expired = Date.parse(certificate.status?.notAfter ?? "") < now;
    if (holds(certificate, "Ready") && !expired) continue;
    const name = nameOf(certificate);
    const state = expired ? "has expired" : `is not ready: ${explanation(conditionOf(certificate, "Ready"))}`;
    problems.push({
      subject: isInfrastructure(certificate) ? "certificate" : "team-certificate",
      found: `The Certificate ${name} ${state}`,
      remedy: `Read \`kubectl -n ${name.replace("/", " describe certificaterequest ")}\`.`,
      warning: !isInfrastructure(certificate),
    });
  }
  return problems;
}

function gatewayProblems(site: Site, { gatewayClasses, gateways, httpRoutes }: ClusterState): Problem[] {
  if (!gatewayClasses || !gateways || !httpRoutes) {
    return site.gatewayApi.enabled ? gone("gateway-api", "A CRD of the Gateway API", RUN_UP) : [];
  }
  if (!site.gateway) return [];
  if (!holds(named(gatewayClasses, "cilium"), "Accepted")) {
    const remedy =
      "Cilium looks for the CRDs only at its start. Run `kubectl -n kube-system rollout restart deploy/cilium-operator ds/cilium`.";
    return [{ subject: "gateway-class", found: "The GatewayClass cilium is missing or not accepted", remedy }];
  }
  const name = `${GATEWAY.namespace}/${GATEWAY.name}`;
  const gateway = named(gateways, name);
  if (!gateway) return gone("gateway", `The Gateway ${name}`);
  const remedy = `Read \`kubectl -n ${name.replace("/", " describe gateway ")}\`.`;
  if (!holds(gateway, "Programmed")) {
    const found = `The Gateway ${name} is not programmed: ${explanation(conditionOf(gateway, "Programmed"))}`;
    return [{ subject: "gateway", found, remedy }];
  }
  // One good listener is enough for that.
  return (gateway.status?.listeners ?? []).flatMap((listener): Problem[] => {
    const trouble = refusalIn(listener.conditions ?? []);
    return trouble
      ? [{ subject: "gateway", found: `The listener ${listener.name} of ${name} fails: ${trouble}`, remedy }]
      : [];
  });
}

function routeProblems({ httpRoutes = [], grpcRoutes = [] }: ClusterState): Problem[] {
  const ofParent =
    `Its parentRefs must name ${GATEWAY.name} with the namespace ${GATEWAY.namespace}. ` +
    "With `gateway.httpRedirect`, only the section https takes routes.";
  return [...httpRoutes, ...grpcRoutes].flatMap((route): Problem[] => {
    const trouble = routeTrouble(route);
    const services = route.spec?.rules?.flatMap(({ backendRefs = [] }) => backendRefs.map(({ name }) => name)) ?? [];
    const remedy = trouble?.startsWith("BackendNotFound")
      ? `Create the Service ${services.join(" or ")} in ${route.metadata.namespace}, or correct its name in the route.`
      : ofParent;
    return trouble
      ? [{ subject: "route", found: `The route ${nameOf(route)} fails: ${trouble}`, remedy, warning: true }]
      : [];
  });
}

export function networkProblems(site: Site, cluster: ClusterState): Problem[] {
  return [
    ...corefileProblems(site, cluster),
    ...poolProblems(site, cluster),
    ...serviceProblems(site, cluster),
    ...certificateProblems(site, cluster),
    ...gatewayProblems(site, cluster),
    ...routeProblems(cluster),
  ];
}
