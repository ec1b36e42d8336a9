import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import type { SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import type { Finding } from "../../lib/finding";
import { nameList } from "../../lib/lists";
import { drainPermissions } from "../plan/drains";
import { HostFailure, refuseIfAny } from "../recovery/refusal";
import { onEach, type Remote } from "../recovery/remote";
import { waysOut } from "./open";
import { adminAmong, judgedAtOnce, obstacles, otherControlPlanes, planMaintenance, podsInTheWay } from "./plan";
import { hasWork, type Request } from "./request";
import { type NodeAction, nodeStep, type TurnAction, turnStep } from "./steps";
import { isSeen, look, type Seen, type Unseen } from "./survey";

const BOOT_POLL_MS = 2000;
const JOB_POLL_MS = 15_000;

/** One run of `gpuplane maintain`. */
export class Roll {
  private readonly id: string = randomUUID();

  constructor(
    private readonly remote: Remote,
    private readonly request: Request,
  ) {}

  /** Gives the nodes in the order in which they were done. */
  async run(): Promise<SiteNode[]> {
    const { remote, request } = this;
    const hosts = await this.survey();
    const admin = adminAmong(hosts);
    const holder = (await this.turn(admin, "tell_holder", admin)) || undefined;
    const nodes = planMaintenance(remote.site, request, hosts, holder);
    if (hasWork(request)) await this.judge(judgedAtOnce(nodes, hosts));

    for (const [index, node] of nodes.entries()) {
      try {
        await this.turn(admin, "begin_turn", node);
        // Whatever began before the turn was ours has not seen it.
        if (index === 0 && hasWork(request)) await this.survey();
        await (hasWork(request) ? this.maintain(node) : this.finish(node));
      } catch (error) {
        const waiting = nodes.slice(index + 1).map(({ name }) => name);
        const rest = waiting.length > 0 ? [`Not begun: ${waiting.join(" ")}`] : [];
        const lines = [(error as Error).message, await this.stopAt(admin, node), ...rest];
        throw new HostFailure(lines.join("\n"), { cause: error });
      }
    }
    await this.turn(admin, "finish_turn", admin);
    return nodes;
  }

  private turn(admin: SiteNode, action: TurnAction, node: SiteNode): Promise<string> {
    return this.remote.run(admin, turnStep(node, action, this.id));
  }

  private act(node: SiteNode, action: NodeAction): Promise<string> {
    const { site } = this.remote;
    const revision = ["maintain", ...drainPermissions(site, node)].join("-");
    return this.remote.run(node, nodeStep(site, node, action, this.request, this.id), revision);
  }

  /** Any other is never contacted. */
  private async lookIfPresent(node: SiteNode): Promise<Seen | Unseen | undefined> {
    return node.state === "present" ? look(this.remote, node) : undefined;
  }

  private async survey(): Promise<(Seen | Unseen)[]> {
    const hosts = await Promise.all(this.remote.site.nodes.map((node) => look(this.remote, node)));
    refuseIfAny(obstacles(this.request, hosts));
    return hosts;
  }

  /** Fails if etcd cannot spare the node. */
  private async podsThatMustStay(node: SiteNode): Promise<string[]> {
    return (await this.act(node, "judge")).split("\n").flatMap((line) => line.trim() || []);
  }

  private async judge(nodes: readonly SiteNode[]): Promise<void> {
    const findings: Finding[] = [];
    await onEach(nodes, async (node) => findings.push(...podsInTheWay(node, await this.podsThatMustStay(node))));
    if (this.request.wait === undefined) refuseIfAny(findings);
  }

  private async maintain(node: SiteNode): Promise<void> {
    const { remote, request } = this;
    const alone = isControlPlane(node) && otherControlPlanes(remote.site, node).length === 0;
    remote.say(`Taking ${node.name} out.`);
    if (alone && request.reboot) remote.say("It is the only control plane, so the API is down while it reboots.");
    await this.act(node, "open_maintenance");
    if (request.wait !== undefined) await this.awaitPods(node, request.wait);
    await this.act(node, "take_out");
    if (request.run !== undefined) await this.act(node, "run_command");
    if (request.reboot) await this.reboot(node);
    await this.putBack(node);
  }

  /** From here and not on the host, where it would go on after Ctrl-C. */
  private async awaitPods(node: SiteNode, minutes: number): Promise<void> {
    const deadline = Date.now() + minutes * 60_000;
    let told = "";
    for (;;) {
      const pods = nameList(await this.podsThatMustStay(node), "; ");
      if (!pods) return;
      if (Date.now() >= deadline) throw new HostFailure(`Gave up after ${minutes} min of waiting for: ${pods}`);
      if (pods !== told) this.remote.say(`  ${node.name}: cordoned, and waiting for: ${pods}`);
      told = pods;
      await pause(JOB_POLL_MS);
    }
  }

  private async reboot(node: SiteNode): Promise<void> {
    const { remote, request } = this;
    const before = await look(remote, node);
    if (!isSeen(before)) throw new HostFailure(before.finding.found);
    // The reboot may cut its own step off, so only the host can tell whether that failed.
    const failure = await this.act(node, "reboot_host").then(
      () => undefined,
      (error: Error) => error,
    );
    const deadline = Date.now() + request.timeout * 60_000;
    for (;;) {
      const now = await look(remote, node);
      if (isSeen(now) && now.bootId !== before.bootId) return;
      if (failure && isSeen(now) && !now.rebooting) throw failure;
      if (Date.now() >= deadline) {
        const last = isSeen(now) ? "It still runs as it did." : now.finding.found;
        throw new HostFailure(`Gave up after ${request.timeout} min of waiting for ${node.name} to reboot. ${last}`);
      }
      await pause(BOOT_POLL_MS);
    }
  }

  private async putBack(node: SiteNode): Promise<void> {
    await this.act(node, "put_back");
    this.remote.say(`${node.name} is back.`);
  }

  /** A run may have ended with the turn and without an open maintenance, and the turn is then all there is to end. */
  private async finish(node: SiteNode): Promise<void> {
    const host = await this.lookIfPresent(node);
    if (host && !isSeen(host)) throw new HostFailure(host.finding.found);
    if (host?.open) await (this.request.abandon ? this.act(node, "abandon") : this.putBack(node));
  }

  /** The turn goes back only if the node is known to be in service. Says where things stand. */
  private async stopAt(admin: SiteNode, node: SiteNode): Promise<string> {
    const host = await this.lookIfPresent(node);
    if (host && isSeen(host) && host.open)
      return `${node.name} stays cordoned, and \`pulumi up\` refuses meanwhile. ${waysOut(node.name)}`;
    const unknown = `The maintenance may still be open. ${waysOut(node.name)}`;
    if (!host || !isSeen(host) || host.busy) return unknown;
    return this.turn(admin, "finish_turn", node).then(
      () => `${node.name} was not taken out.`,
      () => unknown,
    );
  }
}
