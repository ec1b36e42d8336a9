import { CA_SECRET } from "../../config/issuer";
import { type ChartKey, chartsInUse, RELEASES } from "../../config/layers";
import type { Site } from "../../config/site";
import { corefile } from "../../manifests/coredns";
import { coreDnsSettings } from "../../manifests/settings";
import { appReleases } from "../../mirror/inventory/app-releases";
import { GATEWAY_API_KINDS } from "../../mirror/layout";
import { nodeLabels, nodeTaints, taintText } from "../node-labels";
import type { ReleaseName } from "../steps/layers";
import type { Run } from "../steps/run";
import type { Shared } from "../survey/cluster";
import type { ClusterFacts, Facts, HelmRecord } from "../survey/facts";
import { leavingReleases, wantedReleases } from "./effects/releases";
import { describePluginChanges, mislabelledGpuNodes } from "./gpu-plugins";
import { fresh, occasionalRun, rememberedRun, SPENT } from "./intent";
import { clusterOf, needsToJoin, presentHosts } from "./members";

/** The resources that repair the cluster's own drift, by name. */
type Repair = "coredns" | "gateway-api" | "node-marks" | "gpu-plugin" | typeof CA_SECRET.name;

export interface LayerPlan {
  readonly runs: Readonly<Record<Repair | "helm-records" | "issuer-key", Run>>;
  /** Releases that Helm has and the stack lacks: a killed run's, or a lost stack's. */
  readonly adopt: readonly ChartKey[];
  /** The same for add-ons, by release name. */
  readonly adoptApps: readonly string[];
  /** By release name. A new one has Helm upgrade the release, though the stack has not changed it. */
  readonly releaseRevisions: Readonly<Partial<Record<string, string>>>;
  /** The releases that this run uninstalls, as `namespace/name`, and the step that limits their hooks. */
  readonly uninstall: { readonly releases: readonly string[]; readonly run?: Run };
  /** The L2 policy's patterns that stay, because an offline node cannot be asked for its interface. */
  readonly keptInterfaces: readonly string[];
  /** The pods' specs in the stack, by their StatefulSet's name. */
  readonly workspacePods: Readonly<Record<string, unknown>>;
  readonly drift: readonly string[];
  readonly notices: readonly string[];
}

/** Whether a repair is due, and why, where no edit to the stack file is the cause. */
interface Difference {
  readonly due: boolean;
  readonly drift: readonly string[];
}

function drifted(condition: boolean, text: string): Difference {
  return { due: condition, drift: condition ? [text] : [] };
}

function labelsAndTaints(site: Site, cluster: ClusterFacts): Difference {
  const liveNodes = new Map(cluster.nodes.map((node) => [node.name, node]));
  const differences = site.nodes.flatMap((node): Difference[] => {
    const live = liveNodes.get(node.name);
    if (!live) return [];
    const text = (labels: object): string[] => Object.entries(labels).map((label) => label.join("="));
    const kinds = [
      ["label", text(nodeLabels(node)), text(live.labels), live.ourLabels],
      ["taint", nodeTaints(site, node).map(taintText), live.taints, live.ourTaints],
    ] as const;
    return [
      ...kinds.map(([kind, wanted, has, ours = wanted]) => {
        const lacking = wanted.filter((mark) => !has.includes(mark));
        const lost = lacking.filter((mark) => ours.includes(mark));
        return {
          due: lacking.length > 0 || ours.some((mark) => !wanted.includes(mark)),
          drift: lost.map((mark) => `${node.name}: its Node lacks the ${kind} ${mark}`),
        };
      }),
      drifted(live.cordonedToLeave === true, `${node.name}: a removal that did not finish has left it cordoned`),
    ];
  });
  return { due: differences.some(({ due }) => due), drift: differences.flatMap(({ drift }) => drift) };
}

export function changesCorefile(site: Site, cluster: ClusterFacts): boolean {
  const settings = coreDnsSettings(site);
  return settings !== undefined && cluster.corefile !== corefile(settings).trim();
}

function differencesOf(site: Site, facts: Facts, cluster: ClusterFacts): Record<Repair, Difference> {
  const lostKinds = GATEWAY_API_KINDS.filter((kind) => !cluster.crds.includes(`${kind}.gateway.networking.k8s.io`));
  const due = changesCorefile(site, cluster);
  return {
    coredns: {
      ...drifted(due && cluster.corefile !== facts.stack?.corefile?.trim(), "CoreDNS: its Corefile is not the stack's"),
      due,
    },
    "gateway-api": drifted(
      site.gatewayApi.enabled && lostKinds.length > 0,
      `Gateway API: no CRD for ${lostKinds.join(", ")}`,
    ),
    "node-marks": labelsAndTaints(site, cluster),
    "gpu-plugin": { due: site.gpu.enabled && mislabelledGpuNodes(site, cluster).length > 0, drift: [] },
    [CA_SECRET.name]: { due: site.certManager.enabled && !cluster.caSecret, drift: [] },
  };
}

function describedIn(source: Shared | undefined, { namespace, name }: ReleaseName): string | undefined {
  return source?.descriptions?.[`${namespace}/${name}`] || undefined;
}

/** As after a restore or a `helm rollback`. Even a refresh does not notice a value that the release has lost. */
export function isAltered(facts: Facts, release: ReleaseName): boolean {
  const [ours, live] = [describedIn(facts.stack, release), describedIn(clusterOf(facts), release)];
  return ours !== undefined && live !== undefined && ours !== live;
}

function isStuck({ status }: HelmRecord): boolean {
  return status.startsWith("pending-") || status === "uninstalling";
}

export function planLayers(site: Site, facts: Facts, nonce: string): LayerPlan {
  const cluster = clusterOf(facts);
  const differences = cluster && differencesOf(site, facts, cluster);
  const joining = presentHosts(facts).filter(needsToJoin);
  const run = (name: Repair, due: boolean = false): Run =>
    rememberedRun(facts, name, due || Boolean(differences?.[name].due), nonce);

  const recordsOf = (release: ReleaseName): HelmRecord[] =>
    cluster?.helm.filter(({ name, namespace }) => name === release.name && namespace === release.namespace) ?? [];
  const isUnknown = ({ name }: ReleaseName): boolean => facts.stack?.releases.includes(name) === false;
  const apps = appReleases(site).map(({ release }) => release);
  const stuck = [...Object.values(RELEASES), ...apps].filter((release) => recordsOf(release).some(isStuck));
  const [wanted, leaving] = [wantedReleases(site), leavingReleases(site, facts)];
  const adopted = wanted.filter((release) => isUnknown(release) && !recordsOf(release).every(isStuck));
  const firstInstalls = stuck.filter(
    (release) => isUnknown(release) && !adopted.some(({ name }) => name === release.name),
  );
  const altered = wanted.filter((release) => isAltered(facts, release));
  // As after a restore of a backup from before it.
  const missing = wanted.filter(
    (release) => cluster && facts.stack && !isUnknown(release) && recordsOf(release).length === 0,
  );
  const revisionOf = (release: ReleaseName): string =>
    [...altered, ...missing].includes(release) ? nonce : (describedIn(facts.stack, release)?.split(" ").at(-1) ?? "0");
  const keyIsLost =
    cluster?.caSecret?.ours &&
    facts.stack &&
    !facts.stack.revisions[CA_SECRET.name] &&
    !facts.stack.revisions["issuer-key"];

  return {
    runs: {
      coredns: run("coredns"),
      "gateway-api": run("gateway-api"),
      "node-marks": run("node-marks", joining.length > 0),
      "gpu-plugin": run(
        "gpu-plugin",
        joining.some((host) => host.node.gpu),
      ),
      [CA_SECRET.name]: run(CA_SECRET.name),
      "helm-records":
        stuck.length > 0
          ? fresh(
              "clear",
              nonce,
              firstInstalls.map(({ name }) => `_${name}_`),
            )
          : SPENT,
      "issuer-key": keyIsLost ? fresh("adopt", nonce) : SPENT,
    },
    adopt: chartsInUse(site).filter((chart) => adopted.includes(RELEASES[chart])),
    adoptApps: adopted.map(({ name }) => name),
    releaseRevisions: Object.fromEntries(wanted.map((release) => [release.name, revisionOf(release)])),

    uninstall: {
      releases: leaving,
      run: occasionalRun(facts, "delete-hooks", leaving.length > 0 ? fresh("mend", nonce) : undefined),
    },
    keptInterfaces: site.offlineNodes.length > 0 ? (facts.stack?.l2Interfaces ?? []) : [],
    workspacePods: facts.stack?.workspacePods ?? {},
    drift: [
      // What the stack has never made is no drift.
      ...Object.entries(differences ?? {}).flatMap(([name, { drift }]) => (facts.stack?.revisions[name] ? drift : [])),
      ...stuck.map(({ name }) => `${name}: Helm's record of an interrupted run will be cleared`),
      ...altered.map(({ name }) => `${name}: the release was changed in the cluster`),
      ...missing.map(
        ({ name }) => `${name}: the release is missing, and only \`pulumi up --refresh\` installs it again`,
      ),
    ],
    notices: [
      ...(cluster && facts.stack?.revisions["gpu-plugin"] && site.gpu.enabled
        ? describePluginChanges(site, cluster)
        : []),
      ...adopted.map(({ name }) => `${name}: the release in the cluster will be taken over`),
      ...(site.gpu.enabled && site.gpu.canary
        ? [`${site.gpu.canary}: changes to the GPU stack reach only this node until gpu.canary is removed`]
        : []),
    ],
  };
}
