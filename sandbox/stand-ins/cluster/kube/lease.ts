import { setTimeout as sleep } from "node:timers/promises";
import { logError } from "../host/program";
import { Client, tolerate } from "./client";
import { KubeObject, kind } from "./objects";

interface Lease extends KubeObject {
  readonly spec: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly leaseTransitions?: number;
  };
}

export const LEASE = kind<Lease>("coordination.k8s.io/v1", "Lease");

export interface ElectionSettings {
  readonly namespace: string;
  readonly name: string;
  readonly identity: string;
  readonly leaseSeconds: number;
  readonly renewSeconds: number;
  readonly retrySeconds: number;
}

/** client-go's leader election: a Lease expires once this process has seen it unchanged for its duration. */
export class Election {
  private seen = { version: "", at: 0 };
  private held: Lease | undefined;

  constructor(
    private readonly client: Client,
    private readonly settings: ElectionSettings,
  ) {}

  /** Resolves to true once the Lease is ours, or to false when `stop` fires first. */
  async acquire(stop: AbortSignal): Promise<boolean> {
    while (!stop.aborted) {
      if (await this.claim(this.settings.renewSeconds * 1000).catch(logError)) return true;
      await this.pause(stop);
    }
    return false;
  }

  /** Renews until that has failed for the renew deadline, or until `stop` fires. */
  async hold(stop: AbortSignal): Promise<void> {
    const { renewSeconds, retrySeconds } = this.settings;
    const nextDeadline = (): number => performance.now() + (retrySeconds + renewSeconds) * 1000;
    let deadline = nextDeadline();
    for (;;) {
      await this.pause(stop);
      const left = deadline - performance.now();
      if (stop.aborted || left <= 0) return;
      if (await this.claim(left).catch(logError)) deadline = nextDeadline();
    }
  }

  /** Hands the Lease back, so that a successor need not wait for it to expire. */
  async release(): Promise<void> {
    if (!this.held) return;
    const spec = { ...this.held.spec, holderIdentity: "", leaseDurationSeconds: 1 };
    await this.client.write(LEASE, { metadata: this.held.metadata, spec }, 1_000).catch(logError);
  }

  private async pause(signal: AbortSignal): Promise<void> {
    await sleep(this.settings.retrySeconds * 1000, undefined, { signal }).catch(() => undefined);
  }

  private async claim(timeoutMs: number): Promise<boolean> {
    const { namespace, name, identity, leaseSeconds } = this.settings;
    const started = performance.now();
    const known = this.held;
    this.held = undefined;
    const lease = known ?? (await this.client.get(LEASE, { namespace, name }, timeoutMs));
    const version = lease?.metadata.resourceVersion ?? "";
    if (version !== this.seen.version) this.seen = { version, at: performance.now() };
    const { holderIdentity, leaseDurationSeconds = 0, acquireTime, leaseTransitions = -1 } = lease?.spec ?? {};
    const ours = holderIdentity === identity;
    if (holderIdentity && !ours && performance.now() < this.seen.at + leaseDurationSeconds * 1000) return false;

    const now = new Date().toISOString().replace("Z", "000Z");
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: leaseSeconds,
      acquireTime: ours ? acquireTime : now,
      renewTime: now,
      leaseTransitions: ours ? Math.max(leaseTransitions, 0) : leaseTransitions + 1,
    };
    const metadata = lease?.metadata ?? { namespace, name };
    const left = Math.max(1, started + timeoutMs - performance.now());
    this.held = await this.client.write(LEASE, { metadata, spec }, left).catch(tolerate(409));
    return this.held !== undefined;
  }
}
