import { isIP } from "node:net";
import { REGISTRIES, type Site } from "../../config/site";
import { MirrorError, type MirrorFinding } from "../finding";
import { chartsInUse } from "../layout";
import { chartValues, leaves } from "./needed-images";

const REGISTRY_KEY = /(^|\.)(registry|imageRegistry)$/;
const IMAGE_KEY = /(^|\.)(repository|image|image\.override)$/;

/** A site's own values can send a chart to any registry. */
export function checkUnmirroredRegistries(site: Site): MirrorFinding[] {
  const reachable = [...REGISTRIES, new URL(site.mirror.url).hostname, ...Object.keys(site.network.extraHosts)];
  return chartsInUse(site).flatMap((chart) => {
    const { key, values } = chartValues(site, chart);
    return leaves(values).flatMap(([path, value]): MirrorFinding[] => {
      const host = typeof value === "string" ? registryHost(path, value) : undefined;
      if (host === undefined || reachable.includes(host) || isIP(host)) return [];
      const finding = new MirrorError(
        "mirror-registry",
        `${key}.${path} is ${String(value)}, and ${host} is not a mirrored registry.`,
        `Use an image from ${REGISTRIES.join(", ")} or the mirror itself, or put ${host} in network.extraHosts.`,
      ).toFinding();
      // With DNS, the name may be that of another registry on the site's own network.
      return [site.network.dnsServers.length > 0 ? { ...finding, severity: "warn" } : finding];
    });
  });
}

function registryHost(path: string, value: string): string | undefined {
  const namesHost = REGISTRY_KEY.test(path) || path.endsWith("repository") || value.includes("/");
  if (!namesHost || !(REGISTRY_KEY.test(path) || IMAGE_KEY.test(path))) return undefined;
  return /^([\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:\/|$)/.exec(value)?.[1];
}
