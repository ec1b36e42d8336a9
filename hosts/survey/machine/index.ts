import type { Site, SiteNode } from "../../../config/site";
import { API_PORT } from "../../../config/topology";
import { addressOf, portOf, probedUrl } from "../../../mirror/address";
import { imageFolder } from "../../files/containerd";
import { POD_RESOLV_CONF, sysctlModules } from "../../files/os";
import { assignments } from "../../ssh/shell";
import { shellSource, withNeeds } from "../../steps/step";
import { Report } from "../report";
import type { MachineFacts, Timing } from "./facts";
import { namedFiles } from "./named-files";
import { parseNetwork } from "./network";
import { parseDevices, parseSoftware, parseSystem } from "./system";
import * as wanted from "./wanted";

/** The probes, and the shell options that they count on: one that fails only leaves its facts out. */
export function machineFunctions(): string {
  const probes = withNeeds("survey/machine").slice(0, -1);
  return `set +eu +o pipefail; trap - ERR; shopt -s nullglob; unset IFS\n${shellSource(probes)}`;
}

/** A subshell, so that it can share a shell with any other script. */
export function machineScript(site: Site, node: SiteNode): string {
  const probed = probedUrl(site);
  const url = probed === undefined ? undefined : new URL(probed);
  const address = url && addressOf(site, url.hostname);
  const rdmaDriver = node.rdma && wanted.RDMA_DRIVERS[node.rdma.vendor];
  const data = node.dataDir ? [node.dataDir] : [imageFolder(site), wanted.KUBELET_FOLDER];
  const parameters = assignments({
    node_address: node.address,
    role: node.role,
    has_gpu: node.gpu !== undefined,
    api_address: site.cluster.apiAddress,
    api_port: API_PORT,
    gateway_address: site.gateway?.address ?? "",
    mirror_url: probed ?? "",
    mirror_resolve: url && address ? `${url.hostname}:${portOf(url)}:${address}` : "",
    mirror_ca: site.mirror.caCertificate ?? "",
    pod_resolv_conf: POD_RESOLV_CONF,
    tools: wanted.REQUIRED_TOOLS,
    modules: [
      ...wanted.KUBERNETES_MODULES,
      ...(node.rdma || node.gpu ? wanted.RDMA_MODULES : []),
      ...(rdmaDriver ? [rdmaDriver] : []),
      ...sysctlModules(site),
    ],
    sysctls: Object.keys(site.os.sysctls).filter((name) => !name.startsWith("-")),
    named_files: namedFiles(site, node).map(({ path }) => path),
    data_dir: node.dataDir ?? "",
    folders: [...wanted.PROGRAM_FOLDERS, ...data, wanted.ETCD_FOLDER],
    programs: [...wanted.OUR_PROGRAMS, ...wanted.RIVALS.map((rival) => rival.program)],
    units: [
      ...wanted.RIVALS.flatMap((rival) => rival.units),
      wanted.FABRIC_MANAGER,
      wanted.FIREWALLD,
      ...wanted.RULE_LOADERS,
      wanted.TIMESYNCD,
    ],
  });
  return `(\n${machineFunctions()}\n${parameters}${shellSource(["survey/machine"])}) </dev/null 2>/dev/null || true\n`;
}

export type { Architecture, MachineFacts, Timing } from "./facts";

/** Reads what `machineScript` printed, among any other lines. */
export function parseMachine(stdout: string, timing: Timing): MachineFacts {
  const report = new Report(stdout);
  if (!report.has("clock-start") || !report.has("clock-end")) {
    throw new Error("The host's answer lacks the start or the end of the machine survey.");
  }
  return { ...parseSystem(report, timing), ...parseSoftware(report), ...parseNetwork(report), ...parseDevices(report) };
}
