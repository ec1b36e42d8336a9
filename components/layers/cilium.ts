import { LAYERS, RELEASES } from "../../config/layers";
import { HUBBLE_CA_SECRET, HUBBLE_CA_STEP } from "../../hosts/steps/layers";
import { condition, established } from "../../hosts/steps/readiness";
import type { Leftovers } from "../../hosts/steps/sweep";
import { valueAt } from "../../lib/merge";
import { type Chart, Layer, type LayerArgs, type LayerOptions } from "./base/layer";

export interface CiliumArgs extends LayerArgs {
  readonly chart: Chart;
  readonly gatewayApi: boolean;
}

const { namespace } = RELEASES.cilium;

const LEFTOVERS: Leftovers = {
  namespace,
  podSelector: "k8s-app=cilium",
  objects: [`secret/${HUBBLE_CA_SECRET}`, "secret/hubble-server-certs", "secret/hubble-relay-client-certs"],
  hostPaths: ["/etc/cni/net.d/05-cilium.conflist", "/etc/sysctl.d/99-zzz-override_cilium.conf"],
};

function certgenMakesTheCa({ values }: Chart): boolean {
  const at = (path: string): unknown => valueAt(values, path.split("."));
  return at("hubble.tls.auto.method") === "cronJob" && !at("tls.ca.key") && at("certgen.generateCA") !== false;
}

function makesGatewayClass({ values }: Chart): boolean {
  const at = (...path: string[]): unknown => valueAt(values, ["gatewayAPI", ...path]);
  return at("enabled") === true && String(at("gatewayClass", "create")) !== "false";
}

export class Cilium extends Layer {
  constructor(name: string, { shell, chart, gatewayApi }: CiliumArgs, opts: LayerOptions) {
    super("Cilium", name, opts, LAYERS.cilium.name);
    const sweeper = shell.sweeper(name, LEFTOVERS, this.following());
    const ca = certgenMakesTheCa(chart) ? this.step(shell, HUBBLE_CA_STEP, {}, this.following()) : undefined;
    const release = this.release(shell, RELEASES.cilium, chart, sweeper, ca);
    const statuses = [
      // The operator makes these, some time after it starts.
      established("ciliumloadbalancerippools.cilium.io"),
      established("ciliuml2announcementpolicies.cilium.io"),
      ...(gatewayApi && makesGatewayClass(chart) ? [condition("gatewayclass/cilium", "Accepted")] : []),
    ];
    const readiness = { what: "Cilium", namespace, workloads: RELEASES.cilium.name, statuses };
    shell.ready(name, { ...readiness, applied: [chart.path, chart.values] }, this.following(release));
    this.registerOutputs();
  }
}
