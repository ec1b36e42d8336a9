import { coerce, compare, valid } from "semver";
import { CHARTS, chartsInUse, LAYER_NAMES, LAYERS, RELEASES, uses } from "../../../config/layers";
import { pluginRdmaNodes } from "../../../config/placement";
import type { Site } from "../../../config/site";
import { minorOf } from "../../../config/versions";
import type { Finding } from "../../../lib/finding";
import { valueAt } from "../../../lib/merge";
import { clusterOf } from "../../plan/members";
import type { Facts } from "../../survey/facts";
import { refusal } from "./catalog";

/** The first release line that lies between two versions, the lower one first. */
type Between = (lower: string, higher: string) => string | undefined;

const everyMinor: Between = (lower, higher) => {
  const [from, to] = [coerce(lower), coerce(higher)];
  return from && to && from.major === to.major && to.minor > from.minor + 1
    ? `${from.major}.${from.minor + 1}`
    : undefined;
};

function among(lines: readonly string[]): Between {
  const start = (version: string): string => `${minorOf(version)}.0`;
  return (lower, higher) =>
    lines.find((line) => compare(start(lower), start(line)) < 0 && compare(start(line), start(higher)) < 0);
}

export interface ChartChange {
  /** Where the stack file has the version. */
  readonly key: string;
  readonly release: { readonly name: string; readonly namespace: string };
  readonly wanted: string;
  /** The key that lets a version be left for an older one, with its value. */
  readonly rollBack?: { readonly key: string; readonly from?: string };
  readonly between?: Between;
}

export function chartVersionRefusals(facts: Facts, change: ChartChange): Finding[] {
  const { key, release, wanted, rollBack, between } = change;
  const running = (clusterOf(facts) ?? facts.stack)?.chartVersions?.[`${release.namespace}/${release.name}`];
  if (!running || !valid(running) || !valid(wanted)) return [];
  const refuse = (why: string, remedy: string): Finding[] => [
    refusal("cluster-chart-version", [], {
      found: `${key} is ${wanted}, but the cluster runs ${running}`,
      why,
      remedy,
    }),
  ];
  const back = compare(wanted, running) < 0;
  if (back && valid(rollBack?.from) !== valid(running)) {
    return refuse(
      "An older chart may not understand the objects that the newer one has stored, and its CRDs drop their new fields.",
      `Set it to ${running} or later.${rollBack ? ` To undo an upgrade all the same, set ${rollBack.key} to ${running}.` : ""}`,
    );
  }
  const skipped = back ? between?.(wanted, running) : between?.(running, wanted);
  if (!skipped) return [];
  return refuse(
    `Upstream supports one release at a time, and this skips ${skipped}.`,
    `Run \`pulumi up\` once for each release on the way, each at its latest patch.`,
  );
}

function gatewayApiDowngrade(site: Site, facts: Facts): Finding[] {
  const [wanted, running] = [site.versions.gatewayApi, clusterOf(facts)?.gatewayApiVersion];
  if (!site.gatewayApi.enabled || !running || !valid(running) || compare(wanted, running) >= 0) return [];
  return [
    refusal("cluster-chart-version", [], {
      found: `versions.gatewayApi is ${wanted}, but the cluster has the CRDs of ${running}`,
      why: "Older CRDs would drop the newer fields from every team's routes.",
      remedy: `Set it to ${running} or later.`,
    }),
  ];
}

export function checkCharts(site: Site, facts: Facts): Finding[] {
  const charts = chartsInUse(site).flatMap((chart) => {
    const { settings, upgradesThrough = [] } = CHARTS[chart];
    const rollBack = [...settings, "rollBackFrom"];
    return chartVersionRefusals(facts, {
      key: `versions.${chart}`,
      release: RELEASES[chart],
      wanted: site.versions[chart],
      rollBack: { key: rollBack.join("."), from: valueAt(site, rollBack) as string | undefined },
      between: upgradesThrough === "every minor" ? everyMinor : among(upgradesThrough),
    });
  });
  return [...charts, ...gatewayApiDowngrade(site, facts)];
}

/** Pulumi runs a deletion on the host of the resource's last run. Only a layer that is still on can be moved to another. */
export function checkSweeps(site: Site, facts: Facts): Finding[] {
  return LAYER_NAMES.flatMap((name) => {
    const layer = LAYERS[name].name;
    const on = name === "rdmaPlugin" ? pluginRdmaNodes(site).length > 0 : uses(site, name);
    const node = facts.stack?.sweepers?.[`${layer}-sweep`];
    const inReach = [...site.nodes, ...facts.hosts.map((host) => host.node).filter(({ state }) => state === "absent")];
    if (on || !node || inReach.some((each) => each.name === node)) return [];
    return [
      refusal("cluster-sweep", [node], {
        found: `the layer ${layer} is disabled in this run, and its clean-up would run on ${node}, which is offline or lost`,
        why: "The run would fail after deleting the layer's release, with its labels and files left on the nodes.",
        remedy:
          "Run `pulumi up` once with the layer as it was, which moves the clean-up to a healthy control plane. " +
          "If the layer goes only because its last node does, keep that node as `offline` for that run.",
      }),
    ];
  });
}
