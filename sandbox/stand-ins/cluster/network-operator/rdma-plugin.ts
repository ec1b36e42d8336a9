import { existsSync, readFileSync } from "node:fs";
import { serveDevices } from "../device-plugin/server";
import { pciDevices } from "../host/pci";
import { log, start } from "../host/program";
import { offers, parseResources } from "./rdma-resources";

/** The real plugin reads its own /sys, where a host's fake devices are not. Its pod does mount the host's /dev. */
const HOST_DEVICES = "/dev/fake-pci";

start(async () => {
  const resources = parseResources(readFileSync("/k8s-rdma-shared-dev-plugin/config.json", "utf8"));
  const devices = existsSync(HOST_DEVICES) ? pciDevices(HOST_DEVICES) : undefined;
  if (!devices) log(`there is no ${HOST_DEVICES}, so the selectors go unchecked`);
  await serveDevices(
    resources.map((resource) => {
      const { resourceName, resourcePrefix = "rdma", rdmaHcaMax = 0 } = resource;
      const found = devices?.some((device) => offers(resource, device)) ?? true;
      return {
        resourceName: `${resourcePrefix}/${resourceName}`,
        socket: `${resourceName}.sock`,
        deviceIds: Array.from({ length: found ? rdmaHcaMax : 0 }, (_, slot) => String(slot)),
        environment: () => ({}),
      };
    }),
  );
});
