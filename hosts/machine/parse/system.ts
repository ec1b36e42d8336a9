import type { Architecture, Disk, SystemFacts, Timing } from "../facts";
import { type Report, settings, words } from "./report";

const ARCHITECTURES: Readonly<Record<string, Architecture>> = { x86_64: "amd64", aarch64: "arm64", arm64: "arm64" };

export function parseSystem(report: Report, { sentAt, receivedAt }: Timing): SystemFacts {
  const [processor = "", kernel = ""] = report.rows("uname")[0] ?? [];
  const os = settings(report.lines("os"));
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
    missingTools: report.lines("missing-tool"),
    modules: Object.fromEntries(report.rows("module")) as SystemFacts["modules"],
    immutableFiles: report.lines("attributes").flatMap((line) => /^\S*[ia]\S* (\/.*)/.exec(line)?.[1] ?? []),
    disks: report.rows("disk").flatMap(parseDisk),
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
