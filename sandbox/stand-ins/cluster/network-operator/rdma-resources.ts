import { PciDevice } from "../host/pci";

export interface RdmaResource {
  readonly resourceName: string;
  readonly resourcePrefix?: string;
  readonly rdmaHcaMax?: number;
  readonly devices?: readonly string[];
  readonly selectors?: Readonly<
    Partial<Record<"vendors" | "deviceIDs" | "ifNames" | "drivers" | "linkTypes", readonly string[]>>
  >;
}

/** Parses the plugin's `config.json`, with the real plugin's refusals. */
export function parseResources(text: string): readonly RdmaResource[] {
  const { configList = [] } = JSON.parse(text) as { configList?: readonly RdmaResource[] };
  if (configList.length === 0) throw new Error("no resources configuration found");
  for (const { resourceName, rdmaHcaMax = 0, devices = [], selectors = {} } of configList) {
    if (!/^\w+$/.test(resourceName ?? ""))
      throw new Error(`resource name "${resourceName}" contains invalid characters`);
    if (!Number.isInteger(rdmaHcaMax) || rdmaHcaMax < 0) throw new Error(`invalid rdmaHcaMax for ${resourceName}`);
    if (Object.values(selectors).some((list) => list.length > 0) === devices.length > 0) {
      throw new Error(`${resourceName} needs either "selectors" or "devices"`);
    }
  }
  return configList;
}

/** Whether the device has its RDMA driver and passes the selectors for vendor, device and interface. */
export function offers({ devices, selectors = {} }: RdmaResource, device: PciDevice): boolean {
  const allows = (list: readonly string[] | undefined, values: readonly string[]): boolean =>
    !list?.length || values.some((value) => list.includes(value));
  return (
    device.hasRdma &&
    allows(selectors.vendors, [device.vendor]) &&
    allows(selectors.deviceIDs, [device.device]) &&
    allows(selectors.ifNames ?? devices, device.interfaces)
  );
}
