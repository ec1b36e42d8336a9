import { timeNodes, timeSources } from "../../../config/nodes/time";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import type { MachineFacts } from "../../survey/machine/facts";
import { TIMESYNCD } from "../../survey/machine/wanted";
import { refuse, report, type SurveyedHost, warn } from "./catalog";

type Offset = MachineFacts["clockOffsetMs"];

const OUR_CLOCK: Offset = { least: 0, most: 0 };
const BETWEEN_HOSTS = { warn: 2_000, refuse: 30_000 };
/** kubeadm dates its certificates five minutes back. */
const TO_OPERATOR = { warn: 30_000, refuse: 300_000 };

export function checkClocks(site: Site, hosts: readonly SurveyedHost[]): Finding[] {
  const follows = ({ node }: SurveyedHost): boolean => timeSources(site, node).length > 0;
  // Every other clock will be set to this one.
  const leader = hosts.find((host) => servesTime(site, host) && !follows(host));
  const reference = leader ?? medianHost(hosts);
  if (!reference) return [];
  const willSync = (host: SurveyedHost): boolean => follows(host) && hasTimeService(host);
  const drift = gap(reference.machine.clockOffsetMs, OUR_CLOCK);
  return [
    ...hosts.flatMap((host) => timeService(site, host)),
    ...freeRunning(site, hosts),
    ...hosts.flatMap((host) => skew(host, reference, willSync(host))),
    ...(Math.abs(drift) <= TO_OPERATOR.warn
      ? []
      : report(Math.abs(drift) > TO_OPERATOR.refuse && !willSync(reference) ? "refuse" : "warn", "clock-operator", [], {
          found: `The clock of ${reference.node.name} is ${describe(drift)} this machine's.`,
          why: "Certificates are made on both sides, and each side would take the other's for not yet valid.",
          remedy: "Set whichever clock is wrong. network.ntpServers keeps the hosts' right.",
        })),
  ];
}

function servesTime(site: Site, { node }: SurveyedHost): boolean {
  return timeNodes(site).includes(node);
}

function hasTimeService({ machine }: SurveyedHost): boolean {
  return machine.hasChrony || TIMESYNCD in machine.units;
}

/** The least by which two clocks must differ, given the delay in reading each. Positive when `a` is ahead. */
function gap(a: Offset, b: Offset): number {
  return Math.max(a.least - b.most, 0) + Math.min(a.most - b.least, 0);
}

/** Of two in the middle, the one nearer to our own clock. */
function medianHost(hosts: readonly SurveyedHost[]): SurveyedHost | undefined {
  const offset = ({ machine }: SurveyedHost): number => machine.clockOffsetMs.least;
  return hosts
    .toSorted((a, b) => offset(a) - offset(b))
    .slice(Math.floor((hosts.length - 1) / 2), Math.floor(hosts.length / 2) + 1)
    .sort((a, b) => Math.abs(offset(a)) - Math.abs(offset(b)))[0];
}

function describe(ms: number): string {
  const seconds = Math.round(Math.abs(ms) / 1000);
  const minutes = seconds >= 120 ? ` (${Math.round(seconds / 60)} minutes)` : "";
  return `${seconds} s${minutes} ${ms > 0 ? "ahead of" : "behind"}`;
}

function skew(host: SurveyedHost, reference: SurveyedHost, willSync: boolean): Finding[] {
  const offset = gap(host.machine.clockOffsetMs, reference.machine.clockOffsetMs);
  if (host === reference || Math.abs(offset) <= BETWEEN_HOSTS.warn) return [];
  return report(Math.abs(offset) > BETWEEN_HOSTS.refuse && !willSync ? "refuse" : "warn", "clock-skew", host, {
    found: `The clock of ${host.node.name} is ${describe(offset)} that of ${reference.node.name}.`,
    why: "A node rejects fresh certificates and tokens as not yet valid or expired.",
    remedy: willSync ? "`up` sets it from network.ntpServers." : "Set network.ntpServers, or set the clock by hand.",
  });
}

function timeService(site: Site, host: SurveyedHost): Finding[] {
  if (servesTime(site, host) && !host.machine.hasChrony) {
    return refuse("time-service", host, {
      found: "network.ntpServers names this node, but chrony is not installed on it.",
      why: "systemd-timesyncd cannot serve time, so the other nodes would wait in vain.",
      remedy: "Install chrony there, or name another server.",
    });
  }
  if (site.network.ntpServers.length === 0 || hasTimeService(host)) return [];
  return refuse("time-service", host, {
    found: "network.ntpServers is set, but neither chrony nor systemd-timesyncd is installed and unmasked.",
    why: "Nothing would follow those servers.",
    remedy: "Install one of them, or empty network.ntpServers if something else keeps the time.",
  });
}

function freeRunning(site: Site, hosts: readonly SurveyedHost[]): Finding[] {
  const free = hosts.filter(({ machine }) => machine.clockRunsFree);
  if (site.network.ntpServers.length > 0 || free.length === 0) return [];
  return warn("time-service", free, {
    found: "The clock follows no time server, and network.ntpServers is empty.",
    why: "Free clocks drift apart, and every run is refused once they differ by 30 s.",
    remedy: "Name the site's time servers, or a node that has chrony, in network.ntpServers.",
  });
}
