import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type Kind, parseArguments } from "../../config/apps/arguments";
import type { KubernetesObject } from "../../manifests/object";
import { APPLY_ANNOTATIONS } from "../layers/base/layer";
import { rethrowForUser } from "../program/user-error";

export interface AppOptions extends pulumi.ComponentResourceOptions {
  /** Named, because a default provider would reach whichever cluster the ambient kubeconfig does. */
  readonly provider: k8s.Provider;
  /** The caller has shown the warnings already. */
  readonly quiet?: boolean;
}

export type Annotations = Readonly<Record<string, string>>;

export const NO_WAIT: Annotations = { "pulumi.com/skipAwait": "true" };

/** A team's program has no handler of ours around it, so a refusal is made fit for Pulumi here. */
export function checkedArguments<Settings>(
  kind: Kind<Settings>,
  name: string,
  args: { readonly name?: string },
): ReturnType<typeof parseArguments<Settings>> {
  try {
    return parseArguments(kind, `The ${kind.key.slice(0, -1)} ${name}`, { ...args, name: args.name ?? name });
  } catch (error) {
    rethrowForUser(error);
  }
}

/** The object as a resource's arguments. The manifests are plain data, which the provider and the API check. */
export function argumentsOf<Args>(object: KubernetesObject, annotations: Annotations = {}): Args {
  const all = { ...object.metadata.annotations, ...APPLY_ANNOTATIONS, ...annotations };
  return { ...object, metadata: { ...object.metadata, annotations: all } } as Args;
}

/**
 * Makes the namespace if it is missing, and never deletes it. A patch takes one that exists under any provider, and
 * a field manager for each user leaves the labels of the others alone.
 */
export function ensureNamespace(
  user: string,
  metadata: { readonly name: string; readonly labels?: Readonly<Record<string, string>> },
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource {
  const annotations = { ...APPLY_ANNOTATIONS, "pulumi.com/patchFieldManager": `gpuplane-${user}` };
  return new k8s.core.v1.NamespacePatch(
    user,
    { metadata: { ...metadata, annotations } },
    { ...opts, retainOnDelete: true },
  );
}

/** A component for teams' own stacks too. */
export abstract class App extends pulumi.ComponentResource {
  private readonly after: pulumi.ComponentResourceOptions["dependsOn"];

  protected constructor(type: string, name: string, { provider, dependsOn, ...opts }: AppOptions) {
    if (!provider) rethrowForUser(new Error(`The ${type} ${name} needs the option \`provider\`: its cluster's.`));
    super(`gpuplane:index:${type}`, name, {}, pulumi.mergeOptions(opts, { providers: [provider] }));
    this.after = dependsOn;
  }

  /** A component's own dependsOn does not hold back its children. */
  protected following(...resources: (pulumi.Resource | undefined)[]): pulumi.CustomResourceOptions {
    const dependsOn = resources.filter((resource) => resource !== undefined);
    return pulumi.mergeOptions({ parent: this, dependsOn: this.after }, { dependsOn });
  }
}
