import { gatewayApiStep } from "../../../hosts/steps/layers";
import type { Run } from "../../../hosts/steps/run";
import { Layer, type LayerArgs, type LayerOptions } from "../../parts/layer";

export interface GatewayApiArgs extends LayerArgs {
  readonly bundleUrl: string;
  readonly version: string;
  readonly run?: Run;
}

/** The CRDs stay when the layer is switched off: deleting them would delete every team's routes. */
export class GatewayApi extends Layer {
  constructor(name: string, { shell, bundleUrl, version, run }: GatewayApiArgs, opts: LayerOptions) {
    super("GatewayApi", name, opts);
    shell.run(gatewayApiStep(bundleUrl, version), { run }, this.following());
    this.registerOutputs();
  }
}
