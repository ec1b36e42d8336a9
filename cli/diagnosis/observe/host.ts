import type { Site, SiteNode } from "../../../config/site";
import { isControlPlane } from "../../../config/topology";
import { imageFolder } from "../../../hosts/files/containerd";
import { POD_RESOLV_CONF } from "../../../hosts/files/os";
import { driftOf } from "../../../hosts/plan/cost";
import { assignments, quote } from "../../../hosts/ssh/shell";
import { HOST_STEPS } from "../../../hosts/steps/host";
import { shellSource, withNeeds } from "../../../hosts/steps/step";
import type { MembershipFacts } from "../../../hosts/survey/facts";
import { parseInstallation } from "../../../hosts/survey/installation";
import { Report } from "../../../hosts/survey/report";
import type { Finding } from "../../../lib/finding";
import { portOf } from "../../../mirror/address";
import { type Answer, type Ask, complaint, lastLines, scriptAt } from "../access/hosts";
import { type FaultyCard, faultyCards } from "./cards";

const STATIC_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip"] as const;
export type StaticPodName = (typeof STATIC_PODS)[number];

export interface ControlPlaneState {
  /** Those that do not run. One without `log` has no manifest. */
  readonly down: readonly { readonly name: StaticPodName; readonly log?: string }[];
  /** Each of these three is absent while that part answers. */
  readonly apiError?: string;
  readonly vipError?: string;
  readonly etcdError?: string;
  readonly etcdMembers?: readonly { readonly address: string; readonly healthy: boolean }[];
  readonly etcdAlarms: string;
  readonly lastBackup?: number;
  readonly backupFailed: boolean;
}

/** Times are in milliseconds, by the host's own clock. */
export interface HostHealth extends MembershipFacts {
  readonly node: SiteNode;
  readonly now: number;
  readonly drift: readonly string[];
  readonly stopped: readonly { readonly service: string; readonly state: string; readonly error: string }[];
  readonly addresses: readonly string[];
  readonly disks: readonly { readonly path: string; readonly percent: number }[];
  readonly devices: readonly string[];
  readonly hasLibvgpu: boolean;
  readonly hasResolver: boolean;
  readonly mirrorError?: string;
  readonly driverError?: string;
  readonly faultyCards?: readonly FaultyCard[];
  readonly controlPlane?: ControlPlaneState;
}

export interface UnreachedHost {
  readonly node: SiteNode;
  readonly finding: Pick<Finding, "found" | "remedy">;
}

/** A busy machine is slow to answer, and must not be reported as down. */
const PROBE_SECONDS = 20;

export function hostLibrary(): string {
  return (
    assignments({ POD_RESOLV_CONF, PROBE_SECONDS }) +
    shellSource(withNeeds("survey/installation", "lib/etcd")) +
    scriptAt(__dirname, "host.sh")
  );
}

function reaches(url: string): string {
  const parsed = new URL(url);
  return `reaches ${quote(parsed.hostname)} ${portOf(parsed)}`;
}

function questionsFor(site: Site, node: SiteNode): Record<string, string> {
  return {
    basics: `basics ${quote(imageFolder(site))}`,
    installation: "shopt -s nullglob; await_running_step 0; survey_records; survey_membership",
    containerd: "service_error containerd",
    kubelet: "service_error kubelet",
    ...(site.mirror.url && { mirror: reaches(site.mirror.url) }),
    certificates: "survey_certificates",
    ...(node.gpu &&
      site.gpu.enabled && { driver: "if command -v nvidia-smi >/dev/null; then nvidia-smi -L; fi", cards: "cards" }),
    ...(isControlPlane(node) && {
      static: `static_pods ${STATIC_PODS.join(" ")}`,
      api: "api_ready",
      vip: "vip_ready",
      etcd: `etcd_healthy_at ${quote(node.address)}`,
      members: "etcd_members",
      alarms: "etcdctl --command-timeout 3s alarm list",
      backups: "backups",
    }),
  };
}

type Answers = Readonly<Partial<Record<string, Answer>>>;

function errorOf(answer: Answer | undefined): string | undefined {
  if (!answer || answer.ok) return undefined;
  // /readyz lists some forty checks, of which only the failed ones tell anything.
  const failed = answer.err.match(/(?<=\[-\])\S+ failed/g);
  return failed?.join(", ") ?? (complaint(answer) || "it does not answer");
}

function words(answer: Answer | undefined): string[][] {
  return (answer?.out ?? "").split("\n").flatMap((line) => (line ? [line.split(" ")] : []));
}

function parseControlPlane(answers: Answers): ControlPlaneState {
  const pods = new Report(answers.static?.out ?? "").rows("static");
  const backups = new Report(answers.backups?.out ?? "");
  return {
    down: STATIC_PODS.flatMap((name) => {
      const [, state, log = ""] = pods.find(([each]) => each === name) ?? [];
      return state === "running" ? [] : [{ name, log: state === "missing" ? undefined : lastLines(log) }];
    }),
    apiError: errorOf(answers.api),
    vipError: errorOf(answers.vip),
    etcdError: errorOf(answers.etcd),
    etcdMembers: answers.members?.ok
      ? words(answers.members).map(([, address = "", , health]) => ({ address, healthy: health === "healthy" }))
      : undefined,
    etcdAlarms: answers.alarms?.ok ? lastLines(answers.alarms.out, 3) : "",
    lastBackup: Number(backups.value("last")) * 1000 || undefined,
    backupFailed: backups.has("failed"),
  };
}

function parseHost(node: SiteNode, answers: Answers): HostHealth | UnreachedHost {
  const { basics: first, installation: second } = answers;
  if (!first?.ok || !second?.ok) {
    const found = `The host does not say how it stands: ${errorOf(first) ?? errorOf(second) ?? ""}`;
    return { node, finding: { found, remedy: "Look on the host for a hung mount, a full disk or a stuck systemd." } };
  }
  const basics = new Report(first.out);
  const installation = parseInstallation(second.out + (answers.certificates?.out ?? ""));
  return {
    node,
    now: Number(basics.value("now")) * 1000,
    ...installation,
    drift: HOST_STEPS.flatMap((step) => driftOf(installation, step)),
    stopped: basics
      .rows("service")
      .filter(([, state]) => state !== "active")
      .map(([service = "", state = ""]) => ({ service, state, error: lastLines(answers[service]?.out ?? "") })),
    addresses: basics.values("address"),
    disks: basics.rows("disk").map(([path = "", percent]) => ({ path, percent: Number(percent) })),
    devices: basics.values("device"),
    hasLibvgpu: basics.has("libvgpu"),
    hasResolver: basics.has("resolver"),
    mirrorError: errorOf(answers.mirror),
    driverError: errorOf(answers.driver),
    faultyCards: faultyCards(new Report(answers.cards?.out ?? "")),
    controlPlane: isControlPlane(node) ? parseControlPlane(answers) : undefined,
  };
}

export async function observeHost(
  ask: Ask,
  site: Site,
  node: SiteNode,
  library: string,
): Promise<HostHealth | UnreachedHost> {
  const reply = await ask(node, questionsFor(site, node), { library, seconds: 40 });
  return reply.unreached ? { node, finding: reply.unreached } : parseHost(node, reply.answers);
}
