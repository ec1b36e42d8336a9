import { ARCHITECTURES } from "../../../config/mirror";
import type { Site } from "../../../config/site";
import { portOf } from "../../../mirror/address";
import { inventory } from "../../../mirror/inventory";
import { bundleDirectory, bundleUrl, isOnSite, isRouted, publisherRoot, registryRoot } from "../../../mirror/layout";
import { hostText } from "./cells";
import type { Row } from "./markdown";

/** Every server that files and images come from. */
export function sourceRows(site: Site): Row[] {
  const { mirror } = site;
  const { files, images } = inventory(site, ARCHITECTURES);
  const bundle = bundleUrl(mirror);
  const fileUrls = bundle ? [bundle] : files.flatMap(({ url }) => url?.replace(/^oci:/, "https:") ?? []);
  const imageUrls = images.flatMap(({ registry }) => {
    if (isRouted(site, registry)) return [registryRoot(mirror, registry, "repository")];
    return bundleDirectory(mirror) && !isOnSite(site, registry) ? [] : [publisherRoot(registry)];
  });
  const uses = new Map<string, Set<string>>();
  for (const [use, urls] of [
    ["programs, charts", fileUrls],
    ["images", imageUrls],
  ] as const) {
    for (const { origin } of urls.filter((url) => !url.startsWith("file:")).map((url) => new URL(url))) {
      uses.set(origin, (uses.get(origin) ?? new Set<string>()).add(use));
    }
  }
  return [...uses].map(([origin, what]) => {
    const url = new URL(origin);
    return [
      "Nodes and the operator's machine",
      hostText(site, url.hostname),
      `${portOf(url)}/TCP`,
      `Downloads: ${[...what].join(", ")}`,
    ];
  });
}

export function serviceRows(site: Site): Row[] {
  const { dnsServers, ntpServers } = site.network;
  const { nfs } = site.apps;
  const names = (hosts: readonly string[]): string => hosts.map((host) => hostText(site, host)).join(", ");
  return [
    dnsServers.length > 0 && ["Nodes", names(dnsServers), "53/UDP, 53/TCP", "DNS"],
    [
      "Nodes",
      names(ntpServers) || "A time server. **Please name one**",
      "123/UDP",
      "Time. Certificates fail when clocks drift",
    ],
    nfs && [
      "Nodes",
      names([nfs.server]),
      "2049/TCP",
      "NFS. Version 3 also needs the server's portmapper (111) and mountd",
    ],
  ];
}
