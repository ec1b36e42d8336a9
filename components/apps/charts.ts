import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { LOCAL_RELEASE, manifestsReleaseOf, NFS_RELEASE, type ReleaseName, releaseOf } from "../../config/apps/names";
import type { AddonSettings, LocalSettings, NfsSettings } from "../../config/apps/schema/charts";
import { podSecurityLabels } from "../../config/placement";
import { retainVolumesStep } from "../../hosts/steps/apps";
import { localStorageClass } from "../../manifests/apps/local";
import { nfsStorageClass } from "../../manifests/apps/nfs";
import type { StorageClassObject } from "../../manifests/apps/storage";
import { type Chart, Layer, type LayerArgs, type LayerOptions } from "../layers/base/layer";
import { argumentsOf, ensureNamespace } from "./app";

export interface AddonArgs extends LayerArgs {
  readonly settings: Omit<AddonSettings, "manifests">;
  readonly chart?: Chart;
  /** The chart that prints the add-on's manifests. */
  readonly manifests?: Chart;
}

export class Addon extends Layer {
  constructor(name: string, { shell, settings, chart, manifests }: AddonArgs, opts: LayerOptions) {
    super("Addon", name, opts, settings.name);
    const id = `addon-${name}`;
    const { namespace } = releaseOf(settings);
    const labels = settings.podSecurity && podSecurityLabels(settings.podSecurity);
    const home = ensureNamespace(id, { name: namespace, labels }, this.following());
    const ready = (
      step: string,
      { name: workloads }: ReleaseName,
      { path, values }: Chart,
      after: pulumi.Resource[],
    ): void => {
      const readiness = {
        what: `the add-on ${name}`,
        namespace,
        workloads,
        mayHaveNone: true,
        applied: [path, values],
      };
      if (settings.wait) shell.ready(step, readiness, this.following(...after));
    };
    // The chart's pods may need a Secret among the manifests, and the manifests the chart's CRDs.
    const release = chart && this.release(shell, releaseOf(settings), chart, home);
    const objects = manifests && this.helmRelease(manifestsReleaseOf(settings), manifests, home, release);
    const all = [release, objects].filter((each) => each !== undefined);
    if (chart) ready(id, releaseOf(settings), chart, all);
    if (manifests) ready(`${id}-manifests`, manifestsReleaseOf(settings), manifests, all);
    this.registerOutputs();
  }
}

interface StorageArgs<Settings> extends LayerArgs {
  readonly settings: Settings;
  readonly chart: Chart;
}

abstract class Storage extends Layer {
  protected provide(
    name: string,
    { shell, chart }: StorageArgs<unknown>,
    driver: ReleaseName,
    what: string,
    storageClass: StorageClassObject,
  ): void {
    const release = this.release(shell, driver, chart);
    const readiness = { what, namespace: driver.namespace, workloads: driver.name };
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
    if (storageClass.reclaimPolicy === "Retain")
      shell.run(retainVolumesStep(`${name}-retain`, storageClass), {}, this.following(made));
    this.registerOutputs();
  }
}

export type NfsStorageArgs = StorageArgs<NfsSettings>;

export class NfsStorage extends Storage {
  constructor(name: string, args: NfsStorageArgs, opts: LayerOptions) {
    super("NfsStorage", name, opts, "storage");
    this.provide(name, args, NFS_RELEASE, "the NFS driver", nfsStorageClass(args.settings));
  }
}

export type LocalStorageArgs = StorageArgs<LocalSettings>;

export class LocalStorage extends Storage {
  constructor(name: string, args: LocalStorageArgs, opts: LayerOptions) {
    super("LocalStorage", name, opts, "local-storage");
    this.provide(name, args, LOCAL_RELEASE, "the local volumes' provisioner", localStorageClass(args.settings));
  }
}
