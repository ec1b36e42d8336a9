import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** A pod's own /sys is the machine's. The host's fake devices show only through a hostPath mounted here. */
export const HOST_SYS = "/host-sys";
export const NVIDIA = "10de";

export interface PciDevice {
  readonly address: string;
  readonly vendor: string;
  readonly device: string;
  /** Class and subclass, such as `0302`. */
  readonly deviceClass: string;
  readonly interfaces: readonly string[];
  readonly hasRdma: boolean;
}

export function pciDevices(folder = `${HOST_SYS}/bus/pci/devices`): PciDevice[] {
  return readdirSync(folder).map((address) => {
    const path = (name: string): string => join(folder, address, name);
    const id = (name: string): string => readFileSync(path(name), "utf8").slice(2, 6);
    const entries = (name: string): string[] => (existsSync(path(name)) ? readdirSync(path(name)) : []);
    return {
      address,
      vendor: id("vendor"),
      device: id("device"),
      deviceClass: id("class"),
      interfaces: entries("net"),
      hasRdma: entries("infiniband").length > 0,
    };
  });
}
