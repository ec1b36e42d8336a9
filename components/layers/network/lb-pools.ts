import type * as pulumi from "@pulumi/pulumi";
import { NAMESPACES } from "../../../config/namespaces";
import { condition } from "../../../hosts/steps/readiness";
import { lbPools, type LbPoolsSettings } from "../../../manifests/lb-pools";
import { Layer, referenceTo, type LayerArgs, type LayerOptions } from "../../parts/layer";

export interface LbPoolsArgs extends LayerArgs {
  readonly settings: LbPoolsSettings;
}

export class LbPools extends Layer {
  constructor(name: string, { shell, settings }: LbPoolsArgs, opts: LayerOptions) {
    super("LbPools", name, opts);
    const pools = lbPools(settings);
    const statuses = pools.map(referenceTo).flatMap((pool) => [
      // The count shows that Cilium has seen the pool; the other condition may be absent until there is a conflict.
      condition(pool, "cilium.io/IPsTotal", ".+"),
      condition(pool, "cilium.io/PoolConflict", "(False)?"),
    ]);
    const readiness = { what: "the address pools", namespace: NAMESPACES.cilium, statuses, applied: pools };
    // In turn: an address must have left the general pool before the fixed one takes it.
    const last = pools.reduce<pulumi.Resource | undefined>(
      (before, pool) => this.apply(pool, this.following(before)),
      undefined,
    );
    shell.ready(name, readiness, this.following(last));
    this.registerOutputs();
  }
}
