import { LAYERS, NAMESPACES } from "../../config/layers";
import { offers } from "../../hosts/steps/readiness";
import { rdmaPlugin, type RdmaPluginSettings } from "../../manifests/rdma-plugin";
import { Layer, type LayerArgs, type LayerOptions } from "./base/layer";

export interface RdmaPluginArgs extends LayerArgs {
  readonly settings: RdmaPluginSettings;
}

export class RdmaPlugin extends Layer {
  constructor(name: string, { shell, settings }: RdmaPluginArgs, opts: LayerOptions) {
    super("RdmaPlugin", name, opts, LAYERS.rdmaPlugin.name);
    const objects = rdmaPlugin(settings);
    const home = this.namespace(NAMESPACES.rdmaPlugin, { level: "privileged" });
    const sweeper = shell.sweeper(name, { namespace: NAMESPACES.rdmaPlugin }, this.following(home));
    // The plugin reads its config once, so a node's new one must be there before its pod is rolled.
    const configs = new Map(
      objects
        .filter(({ kind }) => kind === "ConfigMap")
        .map((object) => [object.metadata.name, this.apply(object, this.following(sweeper))]),
    );
    const daemons = objects
      .filter(({ kind }) => kind !== "ConfigMap")
      .map((object) => this.apply(object, this.following(configs.get(object.metadata.name))));
    const statuses = settings.nodes.map((node) => offers(node.name, `rdma/${settings.resourceName}`));
    const readiness = {
      what: "the RDMA plugin",
      namespace: NAMESPACES.rdmaPlugin,
      workloads: "*",
      statuses,
      applied: objects,
    };
    shell.ready(name, readiness, this.following(...daemons));
    this.registerOutputs();
  }
}
