import { createHash } from "node:crypto";
import { NVIDIA, pciDevices } from "./pci";
import { requiredEnv } from "./program";

export interface Gpu {
  readonly uuid: string;
  readonly product: string;
  readonly memoryMiB: number;
}

const MODELS: Readonly<Record<string, Omit<Gpu, "uuid">>> = {
  "2335": { product: "NVIDIA H200", memoryMiB: 143_771 },
  "3182": { product: "NVIDIA B300 SXM6 AC", memoryMiB: 275_040 },
};
const OTHER_MODEL = { product: "NVIDIA L40S", memoryMiB: 46_068 };

/** The host's cards. NVSwitches are NVIDIA's too, but of another class. */
export function gpus(): Gpu[] {
  return pciDevices()
    .filter(({ vendor, deviceClass }) => vendor === NVIDIA && deviceClass.startsWith("03"))
    .map(({ address, device }) => {
      const hex = createHash("sha256")
        .update(`${requiredEnv("NODE_NAME")} ${address}`)
        .digest("hex");
      const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "GPU-$1-$2-$3-$4-$5");
      return { uuid, ...(MODELS[device] ?? OTHER_MODEL) };
    });
}
