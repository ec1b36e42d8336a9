import { nameList } from "../../../config/name-list";
import type { SiteNode } from "../../../config/site";
import type { MachineFacts, NetworkInterface } from "../../machine/facts";
import type { Finding } from "../finding";
import type { Standing } from "../standing";
import type { HOST_CHECKS } from "./catalog";

export interface SurveyedHost {
  readonly node: SiteNode;
  readonly machine: MachineFacts;
  readonly standing: Standing;
}

export type HostCheck = keyof typeof HOST_CHECKS;
export type Explanation = Pick<Finding, "found" | "why" | "remedy">;
type Hosts = SurveyedHost | readonly SurveyedHost[];

/** A list of one, so that a check can return it or spread it. */
export function report(severity: Finding["severity"], id: HostCheck, hosts: Hosts, text: Explanation): Finding[] {
  return [{ id, severity, nodes: [hosts].flat().map(({ node }) => node.name), ...text }];
}

export function refuse(id: HostCheck, hosts: Hosts, text: Explanation): Finding[] {
  return report("refuse", id, hosts, text);
}

export function warn(id: HostCheck, hosts: Hosts, text: Explanation): Finding[] {
  return report("warn", id, hosts, text);
}

export function namesOf(hosts: readonly SurveyedHost[]): string {
  return nameList(hosts.map(({ node }) => node.name));
}

export function nodeInterface({ machine }: SurveyedHost): NetworkInterface | undefined {
  return machine.interfaces.find((link) => link.name === machine.interfaceName);
}

export function isPodInterface(name: string): boolean {
  return /^(cilium_|lxc[\da-f_]{2}|veth)/.test(name) && !name.startsWith("lxcbr");
}
