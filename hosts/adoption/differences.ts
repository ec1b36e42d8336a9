// Where a cluster that is being taken over differs from what this run makes of it.
import { chartValues } from "../../charts-values";
import { changedFields, describeEdit, type Edit } from "../../config/changes/edits";
import { CHARTS, chartsInUse, RELEASES } from "../../config/layers";
import { formatPath } from "../../config/problems";
import type { Site } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { groupBy } from "../../lib/collections";
import { cidrRange, toAddress } from "../../lib/ipv4";
import { nameList } from "../../lib/lists";
import { type Path, valueAt } from "../../lib/merge";
import { layerManifests, UNOBSERVED_INTERFACE } from "../../manifests";
import { corefile } from "../../manifests/coredns";
import { interfacePatterns } from "../../manifests/load-balancer";
import { coreDnsSettings } from "../../manifests/settings";
import { routedRegistries } from "../../mirror/inventory/images";
import { registryRoot, stylesToTry } from "../../mirror/layout";
import { certificateNames, controlPlaneComponents } from "../files/control-plane";
import { kubeVipSettingsOf } from "../files/kube-vip";
import { releaseId } from "../plan/effects/releases";
import { containerdChanges, kubeletChanges } from "../plan/host-settings";
import type { Facts, HostFacts } from "../survey/facts";
import { COMPONENT_PODS, imageTag, kubeVipSettings, ownArguments, ownCertificateNames } from "./host-settings";
import { liveObject, namesInUse } from "./live-objects";
import type { ClusterSetup, HostSetup } from "./setup";

/** These the survey leaves out of a manifest's arguments, or the steps fill in. */
const NOT_COMPARED = /^(encryption-provider-config|vip_interface|vip_nodename)$/;

function between(has: object, wanted: object, path: Path): string[] {
  return changedFields(has, wanted, path)
    .filter((edit) => !NOT_COMPARED.test(String(edit.path.at(-1))))
    .map(describeEdit);
}

function ofControlPlane(site: Site, { node }: HostFacts, setup: HostSetup): string[] {
  const components = controlPlaneComponents(site);
  const ofArguments = (Object.keys(COMPONENT_PODS) as (keyof typeof COMPONENT_PODS)[]).flatMap((component) => {
    const wanted = Object.fromEntries(components[component].extraArgs.map(({ name, value }) => [name, value]));
    return between(ownArguments(setup, component), wanted, ["cluster", `${component}Args`]);
  });
  const kept = [
    ...certificateNames(site),
    node.name,
    node.address,
    toAddress(cidrRange(site.cluster.serviceCidr).first + 1),
  ];
  const lost = ownCertificateNames(setup, (name) => kept.includes(name));
  return [
    ...ofArguments,
    ...(lost.length > 0
      ? [`the API's certificate loses ${nameList(lost)}, unless cluster.certificateNames has them`]
      : []),
    ...between(
      { ...kubeVipSettings(setup), version: imageTag(setup.pods["kube-vip"]) },
      { ...kubeVipSettingsOf(site), version: site.versions.kubeVip },
      ["kube-vip"],
    ),
  ];
}

function ofHost(site: Site, host: HostFacts, setup: HostSetup): string[] {
  const moved = routedRegistries(site).flatMap((registry) => {
    const roots = stylesToTry(site.mirror).map((style) => registryRoot(site.mirror, registry, style));
    const live = setup.registries[registry];
    return roots.includes(live ?? "") ? [] : [`pulls from ${registry} go to ${roots[0]}, not to ${live ?? "itself"}`];
  });
  return [
    ...[...kubeletChanges(site, host), ...containerdChanges(site, host)].map(describeEdit),
    ...moved,
    ...(setup.hasFirewall && site.os.firewall === "disable" ? ["its firewall is turned off (os.firewall)"] : []),
    ...(setup.enforcesSelinux && site.os.selinux === "permissive" ? ["SELinux becomes permissive (os.selinux)"] : []),
    ...(host.records.kubelet ? [] : ["its OS, containerd.service and kubelet.service get gpuplane's settings"]),
    ...(isControlPlane(host.node) ? ofControlPlane(site, host, setup) : []),
  ];
}

function ofCorefile(site: Site, setup: ClusterSetup): string[] {
  const settings = coreDnsSettings(site);
  if (!settings) return [];
  const linesOf = (text: string): string[] =>
    text.split("\n").map((line) =>
      line
        .replace(/#.*|[{}]/g, "")
        .trim()
        .replace(/\s+/g, " "),
    );
  const [has, wanted] = [linesOf(setup.corefile), linesOf(corefile(settings))];
  const lacking = (lines: string[], other: string[]): string =>
    lines.filter((line) => line && !other.includes(line)).join("; ");
  return Object.entries({ loses: lacking(has, wanted), gains: lacking(wanted, has) }).flatMap(([verb, lines]) =>
    lines ? [`the Corefile ${verb}: ${lines}`] : [],
  );
}

function ofCharts(site: Site, { releases }: ClusterSetup): string[] {
  const values = chartValues(site);
  return chartsInUse(site).flatMap((key) => {
    const live = releases.find((release) => releaseId(release) === releaseId(RELEASES[key]));
    if (!live) return [`${CHARTS[key].title} is installed`];
    return [
      ...between({ [key]: live.version }, { [key]: site.versions[key] }, ["versions"]),
      ...between(live.values, values[key] ?? {}, [...CHARTS[key].settings, "values"]),
    ];
  });
}

/** The API has filled in defaults, so only what we set can differ. */
function holds(live: unknown, wanted: unknown): boolean {
  if (typeof wanted !== "object" || wanted === null) return live === wanted;
  const isAsLong = !Array.isArray(wanted) || valueAt(live, ["length"]) === wanted.length;
  return isAsLong && Object.entries(wanted).every(([key, value]) => holds(valueAt(live, [key]), value));
}

function ofObjects(site: Site, setup: ClusterSetup): string[] {
  const names = namesInUse(site, setup);
  const text = (value: unknown): string =>
    JSON.stringify(value)?.replace(JSON.stringify(interfacePatterns([UNOBSERVED_INTERFACE])), "the nodes' own") ??
    "unset";
  return Object.values(layerManifests(site))
    .flat()
    .flatMap(({ kind, metadata, spec }) => {
      const live = liveObject(setup, kind, { ...metadata, name: names[metadata.name] ?? metadata.name });
      const differs = ({ from, to }: Edit): boolean => to !== undefined && !holds(from, to);
      return changedFields(live?.spec, spec)
        .filter((edit) => live && differs(edit))
        .map(
          ({ path, from, to }) => `${kind} ${live?.metadata.name}: ${formatPath(path)}: ${text(from)} -> ${text(to)}`,
        );
    });
}

export function differencesOf(site: Site, facts: Facts): string[] {
  if (!facts.setup) return [];
  const ofHosts = facts.hosts.flatMap((host) =>
    (host.setup ? ofHost(site, host, host.setup) : []).map((text) => ({ node: host.node.name, text })),
  );
  const byNodes = groupBy([...groupBy(ofHosts, ({ text }) => text)], ([, alike]) =>
    nameList(alike.map(({ node }) => node)),
  );
  return [
    ...[...byNodes].flatMap(([nodes, lines]) => [`on ${nodes}:`, ...lines.map(([text]) => `  ${text}`)]),
    ...ofCorefile(site, facts.setup),
    ...ofCharts(site, facts.setup),
    ...ofObjects(site, facts.setup),
  ];
}
