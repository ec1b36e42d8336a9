import { announce } from "../host/arp";
import { log, logError, run } from "../host/program";
import { Client } from "../kube/client";
import { Node, Service, loadBalancerAddress } from "../kube/kinds";
import { Election, ElectionSettings } from "../kube/lease";
import { selects } from "../kube/selectors";
import { L2Policy, selectableLabels } from "./kinds";

/** Marks our routes, so that a restarted agent finds those that it left. */
const PROTOCOL = "202";

export interface Announcement {
  readonly lease: string;
  readonly address: string;
}

/** The addresses that `node` may answer for on `device`. */
export function announcements(
  node: Node,
  device: string,
  services: readonly Service[],
  policies: readonly L2Policy[],
): Announcement[] {
  const applicable = policies.filter(
    ({ spec }) =>
      spec.loadBalancerIPs &&
      selects(spec.nodeSelector, node.metadata.labels) &&
      (!spec.interfaces?.length || spec.interfaces.some((pattern) => new RegExp(pattern).test(device))),
  );
  return services.flatMap((service) => {
    const address = loadBalancerAddress(service);
    if (!address || !applicable.some(({ spec }) => selects(spec.serviceSelector, selectableLabels(service)))) return [];
    return [{ lease: `cilium-l2announce-${service.metadata.namespace}-${service.metadata.name}`, address }];
  });
}

/** Competes for one Lease per Service. The winner answers ARP through a local route: no interface shows the address. */
export class Announcer {
  private readonly campaigns = new Map<string, { readonly stop: AbortController; readonly ended: Promise<void> }>();

  constructor(
    private readonly client: Client,
    private readonly settings: Omit<ElectionSettings, "name">,
  ) {}

  static async forgetOldAddresses(): Promise<void> {
    await run("ip", "route", "flush", "table", "local", "proto", PROTOCOL);
  }

  async update(wanted: readonly Announcement[], device: string): Promise<void> {
    const byKey = new Map(wanted.map((one) => [`${one.lease} ${one.address} ${device}`, one]));
    for (const [key, { stop }] of this.campaigns) if (!byKey.has(key)) stop.abort();
    for (const [key, { stop, ended }] of this.campaigns) {
      if (!stop.signal.aborted) continue;
      await ended;
      this.campaigns.delete(key);
    }
    for (const [key, announcement] of byKey) {
      if (this.campaigns.has(key)) continue;
      const stop = new AbortController();
      this.campaigns.set(key, { stop, ended: this.campaign(announcement, device, stop.signal) });
    }
  }

  private async campaign({ lease, address }: Announcement, device: string, stop: AbortSignal): Promise<void> {
    const election = new Election(this.client, { ...this.settings, name: lease });
    const route = (verb: string): Promise<unknown> =>
      run("ip", "route", verb, "local", address, "dev", device, "proto", PROTOCOL).catch(logError);
    while (await election.acquire(stop)) {
      log(`announcing ${address} on ${device}`);
      await route("replace");
      announce(address, device);
      await election.hold(stop);
      await route("delete");
      log(`no longer announcing ${address}`);
    }
    await election.release();
  }
}
