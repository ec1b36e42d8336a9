import { isIPv4 } from "node:net";
import { ElectionSettings } from "../kube/lease";

export interface KubeVipSettings {
  readonly address: string;
  readonly prefix: string;
  readonly device: string;
  readonly port: number;
  readonly election: ElectionSettings;
}

/** Reads kube-vip's environment, with its defaults. Only a control-plane address over ARP is covered. */
export function readSettings(env: NodeJS.ProcessEnv, hostname: string): KubeVipSettings {
  for (const name of ["cp_enable", "vip_arp", "vip_leaderelection"]) {
    if (env[name] !== "true") throw new Error(`${name} is ${env[name] ?? "not set"}; this stand-in needs "true"`);
  }
  const { address = "", vip_interface: device, vip_subnet: prefix = "32" } = env;
  if (!isIPv4(address)) throw new Error(`address "${address}" is not an IPv4 address`);
  if (!device) throw new Error("vip_interface is not set; this stand-in does not guess the interface");

  const whole = (name: string, fallback: number): number => {
    const value = env[name] ?? String(fallback);
    if (!/^[1-9]\d*$/.test(value)) throw new Error(`${name} "${value}" is not a positive whole number`);
    return Number(value);
  };
  const election = {
    namespace: env.cp_namespace ?? "kube-system",
    name: env.vip_leasename ?? "plndr-cp-lock",
    identity: env.vip_nodename ?? hostname,
    leaseSeconds: whole("vip_leaseduration", 15),
    renewSeconds: whole("vip_renewdeadline", 10),
    retrySeconds: whole("vip_retryperiod", 2),
  };
  if (election.leaseSeconds <= election.renewSeconds || election.renewSeconds <= 1.2 * election.retrySeconds) {
    throw new Error("the timings must satisfy vip_leaseduration > vip_renewdeadline > 1.2 × vip_retryperiod");
  }
  return { address, prefix, device, port: whole("port", 6443), election };
}
