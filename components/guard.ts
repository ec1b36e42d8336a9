import * as pulumi from "@pulumi/pulumi";

/**
 * Depends on everything, so `pulumi destroy` must delete it first, and stops there.
 * Protecting the resources themselves would also stop a layer from being switched off.
 */
export class Guard extends pulumi.ComponentResource {
  constructor(name: string, { open }: { readonly open: boolean }, opts: pulumi.ComponentResourceOptions) {
    super("gpuplane:index:Guard", name, {}, { ...opts, protect: !open });
    this.registerOutputs();
  }
}
