import { z } from "zod";
import { type Report, words } from "../report";
import type { Listener, MirrorProbe, NetworkFacts, NetworkInterface, Route } from "./facts";

const Link = z.object({
  ifname: z.string(),
  address: z.string().optional(),
  mtu: z.number(),
  addr_info: z
    .array(z.object({ family: z.string(), local: z.string(), prefixlen: z.number(), dynamic: z.boolean() }).partial())
    .default([]),
});
const Hop = z.object({ gateway: z.string(), via: z.object({ host: z.string() }) }).partial();
const RouteEntry = Hop.extend({
  dst: z.string(),
  dev: z.string().optional(),
  type: z.string().optional(),
  metric: z.number().optional(),
  nexthops: z.array(Hop).optional(),
});

export function parseNetwork(report: Report): NetworkFacts {
  const interfaces = jsonList(report.value("interfaces"), Link).map(toInterface);
  const own = interfacesWith(interfaces, report.value("node-address") ?? "");
  return {
    interfaceName: own.length === 1 ? own[0]?.name : undefined,
    interfaces,
    routes: jsonList(report.value("routes"), RouteEntry).flatMap(toRoute),
    listeners: report.values("socket").flatMap(parseListener),
    holders: Object.fromEntries(report.rows("holder")) as NetworkFacts["holders"],
    forwardDrops: [...iptablesDrops(report), ...nftDrops(report.values("nft"))],
    ufwEnabled: report.has("ufw"),
    rpFilterSettings: report.values("rp-filter-setting").flatMap((line) => {
      const [, file = "", key = "", value] = /^(.+?):\s*-?(net[./]\S+?)\s*=\s*(\d+)/.exec(line) ?? [];
      return value === undefined ? [] : [{ file, key: key.replaceAll("/", "."), value }];
    }),
    rpFilterOn: report.values("rp-filter-on").flatMap((line) => /([^/]+)\/rp_filter:/.exec(line)?.[1] ?? []),
    mirror: report.rows("mirror").map(parseMirror)[0],
  };
}

export function interfacesWith(interfaces: readonly NetworkInterface[], address: string): NetworkInterface[] {
  return interfaces.filter((link) => link.addresses.some((held) => held.address === address));
}

/** Some versions of `ip` put empty objects in their lists, and BusyBox's prints no JSON at all. */
function jsonList<T>(text: string | undefined, schema: z.ZodType<T>): T[] {
  try {
    return z
      .array(z.unknown())
      .parse(JSON.parse(text ?? "[]"))
      .flatMap((item) => schema.safeParse(item).data ?? []);
  } catch {
    return [];
  }
}

function toInterface(link: z.infer<typeof Link>): NetworkInterface {
  const addresses = link.addr_info.flatMap(({ family, local, prefixlen = 32, dynamic = false }) =>
    family === "inet" && local ? [{ address: local, prefix: prefixlen, dynamic }] : [],
  );
  return { name: link.ifname, mac: link.address, mtu: link.mtu, addresses };
}

function toRoute(entry: z.infer<typeof RouteEntry>): Route[] {
  const { dst, dev, type = "unicast", metric } = entry;
  if (dst === "default" && type !== "unicast") return [];
  const hop = entry.nexthops?.[0] ?? entry;
  const via = hop.gateway ?? hop.via?.host;
  const to = dst === "default" ? "0.0.0.0/0" : dst.includes("/") ? dst : `${dst}/32`;
  return [{ to, device: dev, ...(via && { via }), ...(metric && { metric }) }];
}

function parseListener(line: string): Listener[] {
  const [protocol = "", , , , local = ""] = words(line);
  const port = /:(\d+)$/.exec(local)?.[1];
  return port ? [{ protocol, port: Number(port), process: /users:\(\("([^"]+)"/.exec(line)?.[1] }] : [];
}

type Drop = NetworkFacts["forwardDrops"][number];

function ownerOf(rules: string): Drop["owner"] {
  if (rules.includes("DOCKER")) return "Docker";
  return rules.includes("ufw-") ? "ufw" : undefined;
}

function iptablesDrops(report: Report): Drop[] {
  return ["legacy", "nft"].flatMap((variant) => {
    const rules = report.rows("iptables").flatMap(([from, rule = ""]) => (from === variant ? [rule] : []));
    const drops = rules.some((rule) => /^-P FORWARD DROP|^-A FORWARD -j (REJECT|DROP)/.test(rule));
    return drops ? [{ where: `iptables-${variant}`, owner: ownerOf(rules.join()) }] : [];
  });
}

function nftDrops(lines: readonly string[]): Drop[] {
  const tables = lines.join("\n").split(/^(?=table )/m);
  return tables.flatMap((table) => {
    const name = /^table (?:ip|inet) \S+/.exec(table)?.[0];
    const drops = name !== undefined && /hook forward .*policy drop/.test(table);
    return drops ? [{ where: `nftables ${name}`, owner: ownerOf(table) }] : [];
  });
}

function parseMirror([status, answer = "", error = ""]: readonly string[]): MirrorProbe {
  const [httpStatus, address, contentType = ""] = answer.split("|");
  return {
    curlStatus: Number(status),
    httpStatus: Number(httpStatus),
    address: address || undefined,
    contentType,
    error,
  };
}
