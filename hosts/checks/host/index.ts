import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { checkCapacity } from "./capacity";
import type { SurveyedHost } from "./catalog";
import { checkClocks } from "./clocks";
import { checkDataDir } from "./data-dir";
import { checkGpus } from "./gpu";
import { checkLeftovers } from "./leftovers";
import { checkFiltering } from "./network/filtering";
import { checkMirrorReach } from "./network/mirror-reach";
import { checkNamedInterfaces } from "./network/named-interfaces";
import { checkFloatingAddresses, checkMtus, checkNetwork } from "./network/routing";
import { checkSegment } from "./network/segment";
import { checkRdma } from "./rdma";
import { checkSettings } from "./settings";
import { checkIdentities, checkSystem } from "./system";

const OF_EACH_HOST = [
  checkSystem,
  checkSettings,
  checkCapacity,
  checkDataDir,
  checkLeftovers,
  checkNetwork,
  checkSegment,
  checkFiltering,
  checkMirrorReach,
  checkGpus,
  checkRdma,
];

/** `hosts` are those that answered. One that is leaving need not be fit to stay, but it may hold our addresses. */
export function checkHosts(site: Site, hosts: readonly SurveyedHost[]): Finding[] {
  const staying = hosts.filter(({ node }) => node.state === "present");
  return [
    ...staying.flatMap((host) => OF_EACH_HOST.flatMap((check) => check(site, host))),
    ...checkIdentities(staying),
    ...checkClocks(site, staying),
    ...checkMtus(staying),
    ...checkNamedInterfaces(site, staying),
    ...checkFloatingAddresses(site, hosts),
  ];
}
