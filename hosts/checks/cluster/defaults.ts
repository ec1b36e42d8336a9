// What the safe defaults stop, in a cluster that has lived without them.
import { isSiteName, ownsHostname } from "../../../config/apps";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { valueAt } from "../../../lib/merge";
import { GATEWAY, httpRedirectRoute } from "../../../manifests/gateway";
import { clusterOf } from "../../plan/members";
import type { Named } from "../../survey/cluster";
import type { Facts } from "../../survey/facts";
import { objectId } from "../../survey/objects";
import { warning } from "./catalog";

function outside(objects: readonly Named[] = [], isAllowed: (object: Named, name: string) => boolean): string[] {
  return objects.flatMap((object) =>
    object.names.flatMap((name) => (isAllowed(object, name) ? [] : [`${object.namespace}/${object.name} (${name})`])),
  );
}

function ofNames(site: Site, facts: Facts): Finding[] {
  const { routes, certificates } = clusterOf(facts) ?? {};
  // The stack's own are about to be changed or deleted.
  const isOurs = (kinds: string[], object: Named): boolean =>
    kinds.some((kind) => facts.stack?.objects?.[objectId(kind, object)]);
  const unowned = outside(
    site.gateway && routes,
    (route, name) => isOurs(["HTTPRoute", "GRPCRoute"], route) || ownsHostname(site, route.namespace, name),
  );
  const foreign = outside(certificates, (each, name) => isOurs(["Certificate"], each) || isSiteName(site, name));
  const findings = [
    unowned.length > 0 && {
      found: `these routes serve names that are not their namespace's: ${nameList(unowned)}`,
      why: "They go on, but could not be made again, and the name's owner could take it.",
      remedy: "Add each to gateway.owners, as `name: namespace`.",
    },
    foreign.length > 0 &&
      site.certManager.enabled && {
        found: `these Certificates have names outside the site's domains: ${nameList(foreign)}`,
        why: "They are renewed, but could not be changed or made again.",
        remedy: "Add their domains to certManager.domains.",
      },
  ];
  return findings.flatMap((text) => (text ? [warning("site-names", [], text)] : []));
}

/** Said by the run that brings them. */
function ofFirstRun(site: Site, facts: Facts): Finding[] {
  const { stack } = facts;
  const objects = Object.values(stack?.objects ?? {});
  // 0.1.0 labelled none.
  if (!stack || objects.length === 0 || objects.some((object) => object?.applied)) return [];
  const has = (kind: string, metadata: object): boolean => stack.objects?.[objectId(kind, metadata)] !== undefined;
  const { nfs, workspaces } = site.apps;
  const isWritten = (key: string): boolean => valueAt(site.settings, ["storage", "nfs", key]) !== undefined;
  const hadStorage = nfs && has("StorageClass", { name: nfs.className });
  const changes = [
    site.gateway?.httpRedirect &&
      has("Gateway", GATEWAY) &&
      !has("HTTPRoute", httpRedirectRoute().metadata) &&
      "port 80 only redirects (gateway.httpRedirect)",
    hadStorage && nfs.reclaimPolicy === "Retain" && "a deleted claim keeps its files (storage.nfs.reclaimPolicy)",
    hadStorage && !isWritten("folder") && `new volumes go under ${nfs.folder}/ (storage.nfs.folder)`,
    workspaces.some(({ volume }) => volume.enabled) &&
      "a workspace's home folder moves to its volume at its next start",
    "the hosts' backups open only with the output backupKey, so keep a copy of that",
  ].filter((change) => typeof change === "string");
  return [
    warning("changed-defaults", [], {
      found: `from this run on, ${changes.join("; ")}`,
      why: "What counts on gpuplane 0.1.0's defaults may stop working.",
      remedy: "CHANGELOG.md has the step for each.",
    }),
  ];
}

export function checkDefaults(site: Site, facts: Facts): Finding[] {
  return [...ofNames(site, facts), ...ofFirstRun(site, facts)];
}
