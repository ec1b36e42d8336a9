import type * as pulumi from "@pulumi/pulumi";
import { LAYERS, NAMESPACES } from "../../config/layers";
import { condition } from "../../hosts/steps/readiness";
import type { KubernetesObject } from "../../manifests";
import {
  L2_POLICY,
  l2Policy,
  type L2PolicySettings,
  lbPools,
  type LbPoolsSettings,
} from "../../manifests/load-balancer";
import { Layer, type LayerArgs, type LayerOptions, referenceTo } from "./base/layer";

interface Renaming {
  /** The names that objects have in the cluster, by their usual ones. */
  readonly names?: Readonly<Partial<Record<string, string>>>;
}

function named(object: KubernetesObject, names: Renaming["names"]): KubernetesObject {
  const { metadata } = object;
  return { ...object, metadata: { ...metadata, name: names?.[metadata.name] ?? metadata.name } };
}

export interface LbPoolsArgs extends LayerArgs, Renaming {
  readonly settings: LbPoolsSettings;
}

export class LbPools extends Layer {
  constructor(name: string, { shell, settings, names }: LbPoolsArgs, opts: LayerOptions) {
    super("LbPools", name, opts, LAYERS.lbPools.name);
    const pools = lbPools(settings);
    const statuses = pools
      .map((pool) => referenceTo(named(pool, names)))
      .flatMap((pool) => [
        // The count shows that Cilium has seen the pool; the other condition may be absent until there is a conflict.
        condition(pool, "cilium.io/IPsTotal", ".+"),
        condition(pool, "cilium.io/PoolConflict", "(False)?"),
      ]);
    const readiness = { what: "the address pools", namespace: NAMESPACES.cilium, statuses, applied: pools };
    // In turn: an address must have left the general pool before the fixed one takes it.
    const last = pools.reduce<pulumi.Resource | undefined>(
      (before, pool) => this.apply(named(pool, names), this.following(before), pool.metadata.name),
      undefined,
    );
    shell.ready(name, readiness, this.following(last));
    this.registerOutputs();
  }
}

export interface L2PolicyArgs extends Renaming {
  readonly settings: L2PolicySettings;
  /** The interfaces come from hosts that were not all surveyed, so they must not show as a change. */
  readonly interfacesUnknown?: boolean;
}

export class L2Policy extends Layer {
  constructor(name: string, { settings, interfacesUnknown, names }: L2PolicyArgs, opts: LayerOptions) {
    super("L2Policy", name, opts, LAYERS.l2Policy.name);
    const ignoreChanges = interfacesUnknown ? ["spec.interfaces"] : [];
    this.apply(named(l2Policy(settings), names), { ...this.following(), ignoreChanges }, L2_POLICY);
    this.registerOutputs();
  }
}
