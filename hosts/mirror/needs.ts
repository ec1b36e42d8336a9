import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import type { Finding } from "../../lib/finding";
import type { HostNeeds, Part } from "../../mirror/checks/needs";
import { runAsRoot } from "../ssh/session";
import type { HostFacts } from "../survey/facts";
import { machineFunctions } from "../survey/machine";
import { parseSystem } from "../survey/machine/system";
import { Report } from "../survey/report";

interface Recorded {
  readonly step: string;
  /** The notes that hold its version. */
  readonly notes: readonly string[];
  /** The items that it leaves. */
  readonly paths: RegExp;
}

const RECORDED: Readonly<Record<Part, Recorded>> = {
  containerd: {
    step: "runtime",
    notes: ["drain.containerd"],
    paths: /\/bin\/(containerd|containerd-shim-runc-v2|ctr)$/,
  },
  runc: { step: "runtime", notes: ["drain.runc"], paths: /\/runc$/ },
  crictl: { step: "runtime", notes: ["crictl"], paths: /\/crictl$/ },
  cniPlugins: { step: "runtime", notes: ["cniPlugins"], paths: /^\/opt\/cni\/bin\// },
  kubernetes: { step: "kubelet", notes: ["drain.kubelet", "tools"], paths: /\/bin\/kube(adm|let|ctl)$/ },
};

/** What the host's steps will download: a part that was never installed, is of another version, or was changed. */
export function pendingInstalls(site: Site, host: Pick<HostFacts, "node" | "records">): Part[] {
  return (Object.keys(RECORDED) as Part[]).filter((part) => {
    const { step, notes, paths } = RECORDED[part];
    const record = host.records[step];
    if (!record) return true;
    // A held node keeps whatever would drain it.
    const following = notes.filter((note) => !(host.node.hold && note.startsWith("drain.")));
    return (
      following.some((note) => record.notes[note] !== site.versions[part]) ||
      record.items.some(({ key, left, now }) => paths.test(key) && left !== now)
    );
  });
}

const LIMIT_SECONDS = 60;

/** A host's architecture and system, without the rest of the survey. */
export async function platformOf(site: Site, node: SiteNode, secrets: Secrets): Promise<HostNeeds | Finding> {
  const script = `${machineFunctions()}\nsurvey_system </dev/null 2>/dev/null || true\n`;
  const result = await runAsRoot(site, node, secrets, script, LIMIT_SECONDS);
  if (!result.ok) return result.finding;
  const { arch, system, processor } = parseSystem(new Report(result.stdout), { sentAt: 0, receivedAt: 0 });
  if (arch) return { architecture: arch, system };
  return {
    id: "mirror-platform",
    severity: "refuse",
    nodes: [node.name],
    found: `The host's processor is ${processor}.`,
    why: "The binaries and images exist for amd64 and arm64 only.",
    remedy: "Use another machine.",
  };
}
