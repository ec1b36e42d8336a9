import type { DeviceFacts, NvidiaDriver, PciDevice } from "../facts";
import { type Report, words } from "./report";

export function parseDevices(report: Report): DeviceFacts {
  const rdmaOff = report.lines("rdma-off");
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

function parseNvidia(report: Report): NvidiaDriver | undefined {
  const banner = report.value("nvidia-module");
  if (banner === undefined) return undefined;
  const status = Number(report.value("gpu-status"));
  const fabricLines = report.value("fabric-status") === "0" ? report.lines("fabric") : [];
  const memoryMiB = report
    .lines("gpu-memory")
    .flatMap((line) => /^(\d+) MiB$/.exec(line.trim())?.slice(1).map(Number) ?? []);
  return {
    version: /\s(\d+\.\d+(\.\d+)?)\s/.exec(banner)?.[1] ?? "unknown",
    open: banner.includes("Open Kernel Module"),
    failure: status === 0 ? undefined : { status, message: report.lines("gpu").slice(0, 3).join(" ").trim() },
    gpuNames: report.lines("gpu").flatMap((line) => /^[\dA-F]+:[\dA-F:.]+, (.*)/i.exec(line)?.[1] ?? []),
    ...(memoryMiB.length > 0 && { memoryMiB }),
    fabric: fabricLines.flatMap((line) => {
      const [state = "", outcome] = line.split(", ");
      return outcome === undefined || /N\/A|Not Supported/i.test(state) ? [] : [{ state, status: outcome }];
    }),
    hasNvlsm: report.has("nvlsm"),
  };
}
