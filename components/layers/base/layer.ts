import type * as command from "@pulumi/command";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { podSecurityLabels, type PodSecurityLevel } from "../../../config/placement";
import type { StepOptions } from "../../../hosts/command";
import { chartCrdsStep, type ReleaseName } from "../../../hosts/steps/layers";
import { REVISION_ANNOTATION, type Run } from "../../../hosts/steps/run";
import { digestOf, type Step } from "../../../hosts/steps/step";
import { valueAt } from "../../../lib/merge";
import type { KubernetesObject } from "../../../manifests";
import { chartCrds } from "./chart-crds";
import { childNames } from "./names";
import type { ClusterShell } from "./shell";

/** A chart that is on this machine already. */
export interface Chart {
  /** Relative, so that it is the same for every operator. */
  readonly path: string;
  readonly values: Readonly<Record<string, unknown>>;
  /** The same with the secrets, for which `values` has stand-ins. */
  readonly revealed?: Readonly<Record<string, unknown>>;
  /** Helm has this release and the stack does not. */
  readonly adopt?: boolean;
  /** Goes into the description that Helm keeps, by which a survey knows the release for ours. */
  readonly revision?: string;
}

export interface LayerArgs {
  readonly shell: ClusterShell;
}

export interface LayerOptions extends Omit<pulumi.ComponentResourceOptions, "dependsOn"> {
  readonly provider: k8s.Provider;
  /** What must work before the layer's first resource is made. */
  readonly after?: readonly (pulumi.Resource | undefined)[];
}

/**
 * A fixed field manager lets a stack that has lost its state own its objects again.
 */
export const APPLY_ANNOTATIONS = {
  "pulumi.com/patchFieldManager": "gpuplane",
  "pulumi.com/patchForce": "true",
} as const;

export function chartDigest({ path, values }: { readonly path: string; readonly values: unknown }): string {
  return digestOf([path, values]);
}

/** Only the values that differ are secret, so that a preview still shows an edit of the others. */
function markingSecrets(masked: unknown, revealed: unknown): unknown {
  if (typeof revealed !== "object" || revealed === null)
    return revealed === masked ? revealed : pulumi.secret(revealed);
  const marked = Object.entries(revealed).map(
    ([key, each]) => [key, markingSecrets(valueAt(masked, [key]), each)] as const,
  );
  return Array.isArray(revealed) ? marked.map(([, each]) => each) : Object.fromEntries(marked);
}

type ResourceClass = new (name: string, args: never, opts: pulumi.CustomResourceOptions) => pulumi.Resource;

/** The core group has no name, which the generic resource cannot express. */
function coreClass(kind: string): ResourceClass {
  return k8s.core.v1[kind as "ConfigMap" | "LimitRange" | "ResourceQuota" | "ServiceAccount"];
}

export abstract class Layer extends pulumi.ComponentResource {
  private readonly after: pulumi.Resource[];
  private readonly deletedWith?: pulumi.Resource;
  /** Every child's name goes through this, unless it is made from the layer's own. */
  protected readonly child: (name: string) => string;

  protected constructor(
    type: string,
    name: string,
    { after = [], provider, ...opts }: LayerOptions,
    usualName: string = name,
  ) {
    // Each add-on has children of its own, so it is the usual name that tells two of a kind.
    const names = childNames(`${type}/${usualName}`, name, usualName);
    super(`gpuplane:index:${type}`, name, {}, pulumi.mergeOptions({ ...opts, providers: [provider] }, names.options));
    this.child = names.of;
    this.after = after.filter((resource) => resource !== undefined);
    this.deletedWith = opts.deletedWith;
  }

  /**
   * A component's own dependsOn does not hold back its children, so its first ones get the layer's edges.
   * The others follow those: each edge is a URN in the state, and a layer may come after every node.
   */
  protected following(...ownResources: (pulumi.Resource | undefined)[]): pulumi.CustomResourceOptions {
    const earlier = ownResources.filter((resource) => resource !== undefined);
    return { parent: this, dependsOn: earlier.length > 0 ? earlier : this.after, deletedWith: this.deletedWith };
  }

  protected step(
    shell: ClusterShell,
    step: Step,
    options: StepOptions,
    opts: pulumi.CustomResourceOptions,
  ): command.remote.Command {
    return shell.run(step, options, opts, this.child(step.name));
  }

  /** `keep` is for a namespace in which users may have things of their own. */
  protected namespace(
    name: string,
    { level, keep = false }: { level: PodSecurityLevel; keep?: boolean },
  ): pulumi.Resource {
    const metadata = { name, labels: podSecurityLabels(level), annotations: APPLY_ANNOTATIONS };
    return new k8s.core.v1.Namespace(this.child(name), { metadata }, { ...this.following(), retainOnDelete: keep });
  }

  /** The CRDs go first: Helm never upgrades a crds/ folder, and checks the chart's objects before its hooks can. */
  protected release(
    shell: ClusterShell,
    { name, namespace }: ReleaseName,
    chart: Chart,
    ...after: (pulumi.Resource | undefined)[]
  ): pulumi.Resource {
    const crds = this.step(
      shell,
      chartCrdsStep(name, chartCrds(chart.path, chart.values)),
      {},
      this.following(...after),
    );
    return this.helmRelease({ name, namespace }, chart, ...after, crds);
  }

  protected helmRelease(
    { name, namespace }: ReleaseName,
    chart: Chart,
    ...after: (pulumi.Resource | undefined)[]
  ): pulumi.Resource {
    const args = {
      name,
      namespace,
      chart: chart.path,
      values: chart.revealed ? (markingSecrets(chart.values, chart.revealed) as pulumi.Inputs) : chart.values,
      description: chart.revision && `gpuplane ${chartDigest(chart)} ${chart.revision}`,
      // Helm would keep the last values where there are none.
      resetValues: true,
      skipAwait: true,
      timeout: 600,
      maxHistory: 10,
    };
    const opts = { ...this.following(...after), import: chart.adopt ? `${namespace}/${name}` : undefined };
    return new k8s.helm.v3.Release(this.child(name), args, opts);
  }

  protected apply(
    object: KubernetesObject,
    opts: pulumi.CustomResourceOptions,
    name: string = object.metadata.name,
  ): pulumi.Resource {
    const skipAwait = /^(DaemonSet|ResourceQuota|ServiceAccount)$/.test(object.kind)
      ? { "pulumi.com/skipAwait": "true" }
      : {};
    const annotations = { ...object.metadata.annotations, ...APPLY_ANNOTATIONS, ...skipAwait };
    const metadata = { ...object.metadata, annotations } as k8s.types.input.meta.v1.ObjectMeta;
    const Resource = object.apiVersion === "v1" ? coreClass(object.kind) : k8s.apiextensions.CustomResource;
    return new Resource(this.child(name), { ...object, metadata } as never, opts);
  }

  protected applyAll(
    objects: readonly KubernetesObject[],
    ...after: (pulumi.Resource | undefined)[]
  ): pulumi.Resource[] {
    return objects.map((object) => this.apply(object, this.following(...after)));
  }
}

/** How kubectl names an object without doubt: Cilium and nv-ipam both have an `ippool`. */
export function referenceTo({ apiVersion, kind, metadata }: KubernetesObject): string {
  const [group, version] = apiVersion.split("/");
  return `${kind}.${version}.${group}/${metadata.name}`;
}

/** Where the cluster was not surveyed, its revision is unknown and must not show as a change. */
export function ignoringRevision(run: Run | undefined, metadataPath: string): pulumi.CustomResourceOptions {
  return run?.hold ? { ignoreChanges: [`${metadataPath}.annotations["${REVISION_ANNOTATION}"]`] } : {};
}
