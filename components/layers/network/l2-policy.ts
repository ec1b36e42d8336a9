import { l2Policy, type L2PolicySettings } from "../../../manifests/l2-policy";
import { Layer, type LayerOptions } from "../../parts/layer";

export interface L2PolicyArgs {
  readonly settings: L2PolicySettings;
  /** The interfaces come from hosts that were not all surveyed, so they must not show as a change. */
  readonly interfacesUnknown?: boolean;
}

export class L2Policy extends Layer {
  constructor(name: string, { settings, interfacesUnknown }: L2PolicyArgs, opts: LayerOptions) {
    super("L2Policy", name, opts);
    this.apply(l2Policy(settings), {
      ...this.following(),
      ignoreChanges: interfacesUnknown ? ["spec.interfaces"] : [],
    });
    this.registerOutputs();
  }
}
