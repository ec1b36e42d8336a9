import { NAMESPACES } from "../../../config/namespaces";
import { stateReady } from "../../../hosts/steps/readiness";
import { secondaryNetworks, type SecondaryNetworksSettings } from "../../../manifests/secondary-networks";
import { Layer, referenceTo, type LayerArgs, type LayerOptions } from "../../parts/layer";

export interface SecondaryNetworksArgs extends LayerArgs {
  readonly settings: SecondaryNetworksSettings;
}

export class SecondaryNetworks extends Layer {
  constructor(name: string, { shell, settings }: SecondaryNetworksArgs, opts: LayerOptions) {
    super("SecondaryNetworks", name, opts);
    const objects = secondaryNetworks(settings);
    const readiness = {
      what: "the secondary networks (each one's namespace must exist)",
      namespace: NAMESPACES.networkOperator,
      statuses: objects
        .filter(({ kind }) => kind === "MacvlanNetwork")
        .map((network) => stateReady(referenceTo(network))),
      applied: objects,
    };
    shell.ready(name, readiness, this.following(...this.applyAll(objects)));
    this.registerOutputs();
  }
}
