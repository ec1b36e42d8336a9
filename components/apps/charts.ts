import * as k8s from "@pulumi/kubernetes";
import { NFS_RELEASE, releaseOf } from "../../config/apps/names";
import type { AddonSettings, NfsSettings } from "../../config/apps/schema/charts";
import { podSecurityLabels } from "../../config/placement";
import { retainVolumesStep } from "../../hosts/steps/apps";
import { nfsStorageClass } from "../../manifests/apps/nfs";
import { type Chart, Layer, type LayerArgs, type LayerOptions } from "../layers/base/layer";
import { argumentsOf, ensureNamespace } from "./app";

export interface AddonArgs extends LayerArgs {
  readonly settings: AddonSettings;
  readonly chart: Chart;
}

export class Addon extends Layer {
  constructor(name: string, { shell, settings, chart }: AddonArgs, opts: LayerOptions) {
    super("Addon", name, opts, settings.name);
    const id = `addon-${name}`;
    const { namespace } = releaseOf(settings);
    const labels = settings.podSecurity && podSecurityLabels(settings.podSecurity);
    const home = ensureNamespace(id, { name: namespace, labels }, this.following());
    const release = this.release(shell, releaseOf(settings), chart, home);
    const readiness = { what: `the add-on ${name}`, namespace, workloads: settings.name, mayHaveNone: true };
    if (settings.wait) shell.ready(id, { ...readiness, applied: [chart.path, chart.values] }, this.following(release));
    this.registerOutputs();
  }
}

export interface NfsStorageArgs extends LayerArgs {
  readonly settings: NfsSettings;
  readonly chart: Chart;
}

export class NfsStorage extends Layer {
  constructor(name: string, { shell, settings, chart }: NfsStorageArgs, opts: LayerOptions) {
    super("NfsStorage", name, opts, "storage");
    const release = this.release(shell, NFS_RELEASE, chart);
    const storageClass = nfsStorageClass(settings);
    const readiness = { what: "the NFS driver", namespace: NFS_RELEASE.namespace, workloads: NFS_RELEASE.name };
    const applied = [chart.path, chart.values, storageClass];
    const ready = shell.ready(name, { ...readiness, applied }, this.following(release));
    // A preview tries a replacement out on the old class, which the API refuses, unless one of its values is unknown.
    // This one is whenever the class changes.
    const allowVolumeExpansion = ready.stdout.apply(() => storageClass.allowVolumeExpansion);
    // Existing volumes keep their server and their folder.
    const made = new k8s.storage.v1.StorageClass(
      name,
      { ...argumentsOf<k8s.storage.v1.StorageClassArgs>(storageClass), allowVolumeExpansion },
      { ...this.following(ready), replaceOnChanges: ["parameters", "reclaimPolicy"], deleteBeforeReplace: true },
    );
    // After the class, so that no volume is made with Delete behind the step's back.
    if (settings.reclaimPolicy === "Retain")
      shell.run(retainVolumesStep(`${name}-retain`, settings.className), {}, this.following(made));
    this.registerOutputs();
  }
}
