import { type Report, settings, words } from "../report";
import type {
  Architecture,
  DataFolder,
  DeviceFacts,
  Disk,
  NvidiaDriver,
  PciDevice,
  Program,
  SoftwareFacts,
  SystemFacts,
  Timing,
  Unit,
} from "./facts";

const ARCHITECTURES: Readonly<Record<string, Architecture>> = { x86_64: "amd64", aarch64: "arm64", arm64: "arm64" };

export function parseSystem(report: Report, { sentAt, receivedAt }: Timing): SystemFacts {
  const [processor = "", kernel = ""] = report.rows("uname")[0] ?? [];
  const os = settings(report.values("os"));
  const [elapsed, writes] = report.rows("disk-latency")[0] ?? [];
  return {
    arch: ARCHITECTURES[processor],
    processor,
    kernel,
    os: { name: os.PRETTY_NAME ?? os.ID ?? "unknown", ids: words(`${os.ID ?? ""} ${os.ID_LIKE ?? ""}`.toLowerCase()) },
    ...(os.ID && os.VERSION_ID && { system: `${os.ID}${os.VERSION_ID}` }),
    systemd: report.has("systemd"),
    cgroupControllers: report.has("cgroup-controllers") ? words(report.value("cgroup-controllers") ?? "") : undefined,
    cpus: Number(report.value("cpus") ?? 0),
    memoryBytes: Number(/\d+/.exec(report.value("memory") ?? "")?.[0] ?? 0) * 1024,
    machineId: report.value("machine-id"),
    productUuid: report.value("product-uuid")?.toLowerCase(),
    clockOffsetMs: {
      least: Number(report.value("clock-end")) - receivedAt,
      most: Number(report.value("clock-start")) - sentAt,
    },
    hasChrony: report.has("chrony"),
    clockRunsFree: report.value("synchronised") === "no",
    glibc: /^glibc (\S+)/.exec(report.value("libc") ?? "")?.[1],
    hasOwnersResolver: report.has("owners-resolver"),
    missingTools: report.values("missing-tool"),
    missingSysctls: report.values("missing-sysctl"),
    missingFiles: report.values("missing-file"),
    modules: Object.fromEntries(report.rows("module")) as SystemFacts["modules"],
    immutableFiles: report.values("attributes").flatMap((line) => /^\S*[ia]\S* (\/.*)/.exec(line)?.[1] ?? []),
    disks: report.rows("disk").flatMap(parseDisk),
    dataFolders: report.rows("data-folder").map(([name = "", state, source]) => ({
      name,
      state: state as DataFolder["state"],
      source: source || undefined,
    })),
    diskLatencyMs: elapsed === undefined ? undefined : Number(elapsed) / Number(writes),
  };
}

function parseDisk([path = "", usage = "", options = ""]: readonly string[]): Disk[] {
  const [, size, free, mountPoint] = /\s(\d+)\s+\d+\s+(\d+)\s+\S+\s+(\/.*)$/.exec(usage) ?? [];
  if (mountPoint === undefined) return [];
  return [
    { path, mountPoint, sizeBytes: Number(size) * 1024, freeBytes: Number(free) * 1024, options: options.split(",") },
  ];
}

export function parseSoftware(report: Report): SoftwareFacts {
  return {
    programs: report.rows("program").map(parseProgram),
    daemons: report.rows("daemon").map(parseProgram),
    containers: report.rows("container").map(([runtime = "", ...name]) => ({ runtime, name: name.join("/") })),
    units: Object.fromEntries(report.values("unit").join("\n").split("\n\n").flatMap(parseUnit)),
    proxyFiles: report.values("proxy-file"),
  };
}

function parseProgram([name = "", path = "", banner = "", owner]: readonly string[]): Program {
  return { name, path, version: /v?\d+\.\d+\.\d+[^\s,]*/.exec(banner)?.[0], package: owner || undefined };
}

function parseUnit(block: string): [string, Unit][] {
  const { Id, LoadState, ActiveState: state = "", UnitFileState } = settings(block.split("\n"));
  if (Id === undefined || LoadState !== "loaded") return [];
  return [
    [
      Id,
      { state, active: ["active", "activating", "reloading"].includes(state), enabled: UnitFileState === "enabled" },
    ],
  ];
}

export function parseDevices(report: Report): DeviceFacts {
  const rdmaOff = report.values("rdma-off");
  return {
    pci: report.rows("pci").map((fields) => parsePci(fields, rdmaOff)),
    nvidia: parseNvidia(report),
    rdmaIsExclusive: report.value("rdma-shared") === "N",
  };
}

function parsePci(fields: readonly string[], rdmaOff: readonly string[]): PciDevice {
  const [address = "", vendor = "", device = "", kind = "", driver, interfaces = "", rdma = ""] = fields;
  return {
    address,
    vendor,
    device,
    class: kind,
    driver: driver || undefined,
    interfaces: words(interfaces),
    rdmaDevices: words(rdma),
    rdmaOffInFirmware: rdmaOff.includes(address),
  };
}

const GPU_LINE = /^[\dA-F]+:[\dA-F:.]+, (.*)/i;

function parseNvidia(report: Report): NvidiaDriver | undefined {
  const banner = report.value("nvidia-module");
  if (banner === undefined) return undefined;
  const status = Number(report.value("gpu-status"));
  const complaints = report.values("gpu").filter((line) => line.trim() !== "" && !GPU_LINE.test(line));
  const fabricLines = report.value("fabric-status") === "0" ? report.values("fabric") : [];
  const memoryMiB = report
    .values("gpu-memory")
    .flatMap((line) => /^(\d+) MiB$/.exec(line.trim())?.slice(1).map(Number) ?? []);
  return {
    version: /\s(\d+\.\d+(\.\d+)?)\s/.exec(banner)?.[1] ?? "unknown",
    open: banner.includes("Open Kernel Module"),
    failure:
      status === 0
        ? undefined
        : { status, message: complaints.slice(0, 3).join(" ").trim() || `exit status ${status}` },
    gpuNames: report.values("gpu").flatMap((line) => GPU_LINE.exec(line)?.[1] ?? []),
    ...(memoryMiB.length > 0 && { memoryMiB }),
    fabric: fabricLines.flatMap((line) => {
      const [state = "", outcome] = line.split(", ");
      return outcome === undefined || /N\/A|Not Supported/i.test(state) ? [] : [{ state, status: outcome }];
    }),
    hasNvlsm: report.has("nvlsm"),
  };
}
