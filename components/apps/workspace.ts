import { createHash } from "node:crypto";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import * as tls from "@pulumi/tls";
import type { z } from "zod";
import { nodesThatHold } from "../../config/apps/fit";
import { namespaceOf, WORKSPACE_LABEL } from "../../config/apps/names";
import type { ClusterProfile, clusterProfile } from "../../config/apps/profile";
import { workspace, type WorkspaceSettings } from "../../config/apps/schema/workspace";
import { workspaceProblems, workspaceWarnings } from "../../config/apps/workspace-problems";
import { podSecurityLabels } from "../../config/placement";
import { workspaceReadyStep, workspaceWarningOf } from "../../hosts/steps/apps";
import { workspaceObjects } from "../../manifests/apps/workspace";
import { keepsIpcLock, needsSecret } from "../../manifests/apps/workspace-pod";
import type { KubernetesObject } from "../../manifests/object";
import { APPLY_ANNOTATIONS } from "../layers/base/layer";
import type { ClusterShell } from "../layers/base/shell";
import { type Annotations, App, type AppOptions, argumentsOf, checkedArguments, ensureNamespace, NO_WAIT } from "./app";

/** The keys of an item of `workspaces`, as plain values. */
export interface WorkspaceArgs extends Omit<z.input<typeof workspace>, "name"> {
  /** Default: the resource's name. */
  readonly name?: string;
  /** The cluster stack's output `clusterProfile`. Without it, nothing is checked against the cluster. */
  readonly cluster?: string | z.input<typeof clusterProfile>;
}

export interface WorkspaceOptions extends AppOptions {
  /** The pod's spec as the stack has it. */
  readonly runningPod?: unknown;
  /** Waits for the pods in place of the provider, which cannot tell a broken pod from one that waits for a GPU. */
  readonly shell?: ClusterShell;
}

const KIND = { key: "workspaces", schema: workspace, judge: workspaceProblems } as const;

/** The provider's own wait for a Service would also want ready pods, which a stopped workspace lacks. */
const HAS_ADDRESS: Annotations = {
  "pulumi.com/waitFor": "jsonpath={.status.loadBalancer.ingress[0].ip}",
  "pulumi.com/timeoutSeconds": "180",
};

function sshCommand(
  settings: WorkspaceSettings,
  cluster: ClusterProfile | undefined,
  service: k8s.core.v1.Service,
): pulumi.Output<string> {
  const { user, host, port = 22 } = settings.ssh;
  const command = (at: string | undefined, on: number | undefined): string =>
    `ssh ${on === 22 ? "" : `-p ${on} `}${user}@${at}`;
  if (settings.ssh.service === "LoadBalancer")
    return service.status.apply((status) => command(status?.loadBalancer?.ingress?.[0]?.ip, port));
  const nodes = cluster ? [...nodesThatHold(settings, cluster), ...cluster.nodes] : [];
  const address = host ?? nodes.find((node) => node.address)?.address;
  return service.spec.apply((spec) => command(address, spec?.ports[0]?.nodePort));
}

/** A development machine with SSH. */
export class Workspace extends App {
  readonly namespace: string;
  /** The command that logs in to the first replica. */
  readonly ssh: pulumi.Output<string>;
  /** One for each replica. */
  readonly sshCommands: pulumi.Output<string[]>;
  /** A secret, where `ssh.password` is set. */
  readonly password?: pulumi.Output<string>;

  constructor(name: string, args: WorkspaceArgs, { runningPod, shell, ...opts }: WorkspaceOptions) {
    const { settings, cluster } = checkedArguments(KIND, name, args);
    super("Workspace", name, opts);
    if (!opts.quiet) this.warn(settings, cluster);
    this.namespace = namespaceOf(settings);
    const ipcLock = keepsIpcLock(settings, cluster?.rdmaResource, runningPod);
    const objects = workspaceObjects(settings, cluster, ipcLock);
    const id = `workspace-${name}`;

    const labels = settings.namespace ? undefined : podSecurityLabels(ipcLock ? "privileged" : "baseline");
    const home =
      settings.createNamespace && !settings.team
        ? ensureNamespace(id, { name: this.namespace, labels }, this.following())
        : undefined;
    const inHome = this.following(home);

    const account = new k8s.core.v1.ServiceAccount(id, argumentsOf(objects.account, NO_WAIT), inHome);
    const config = new k8s.core.v1.ConfigMap(id, argumentsOf(objects.config), inHome);
    const peers = new k8s.core.v1.Service(id, argumentsOf(objects.peers, NO_WAIT), inHome);
    const secret = needsSecret(settings) ? workspaceSecret(id, settings, objects.account.metadata, inHome) : undefined;
    const owner = settings.volume.deleteOnRemoval ? account : undefined;
    const claim = objects.claim && this.claim(id, objects.claim, owner, inHome);

    const services = objects.services.map((object, ordinal) => {
      const wait = settings.ssh.service === "LoadBalancer" ? HAS_ADDRESS : NO_WAIT;
      // A fixed port or address can have only one holder.
      const options = { ...inHome, deleteBeforeReplace: true };
      return new k8s.core.v1.Service(`ssh-${name}-${ordinal}`, argumentsOf(object, wait), options);
    });
    for (const object of objects.apps)
      new k8s.core.v1.Service(object.metadata.name, argumentsOf(object, NO_WAIT), inHome);
    const mounts = objects.mounts.map((each) => {
      const { name: own } = each.claim.metadata;
      // Their names are fixed, and they hold no data.
      const options = { ...inHome, deleteBeforeReplace: true };
      const volume = new k8s.core.v1.PersistentVolume(own, argumentsOf(each.volume, NO_WAIT), options);
      return new k8s.core.v1.PersistentVolumeClaim(own, argumentsOf(each.claim, NO_WAIT), {
        ...options,
        ...this.following(volume),
      });
    });
    const needed = this.following(account, config, peers, secret?.resource, claim, ...mounts);
    const pods = this.statefulSet(id, objects.statefulSet, shell ? 0 : settings.readySeconds, secret?.digest, needed);
    if (shell) this.waitOn(shell, id, settings, objects.statefulSet, pods);

    this.sshCommands = pulumi.all(services.map((service) => sshCommand(settings, cluster, service)));
    this.ssh = this.sshCommands.apply(([first = ""]) => first);
    this.password = secret?.password;
    this.registerOutputs({ ssh: this.ssh });
  }

  private warn(settings: WorkspaceSettings, cluster: ClusterProfile | undefined): void {
    for (const { id, found, why, remedy } of workspaceWarnings(settings, cluster))
      void pulumi.log.warn(`[${id}] ${found}. ${why} ${remedy}`, this);
    if (settings.gpu && !cluster)
      void pulumi.log.warn("Without `cluster`, nothing checks that some node offers these GPUs.", this);
  }

  /**
   * No edit makes Pulumi delete a claim: a patch is never replaced, and takes a kept claim back under any provider.
   * Data that is to go with the workspace is left to the garbage collector.
   */
  private claim(
    id: string,
    object: KubernetesObject,
    owner: k8s.core.v1.ServiceAccount | undefined,
    opts: pulumi.CustomResourceOptions,
  ): pulumi.Resource {
    const args = argumentsOf<{ metadata: object }>(object, NO_WAIT);
    const ownerReferences = owner && [
      { apiVersion: "v1", kind: "ServiceAccount", name: object.metadata.name, uid: owner.metadata.uid },
    ];
    const metadata = { ...args.metadata, ownerReferences };
    return new k8s.core.v1.PersistentVolumeClaimPatch(id, { ...args, metadata }, { ...opts, retainOnDelete: true });
  }

  private statefulSet(
    id: string,
    object: KubernetesObject,
    readySeconds: number,
    secretDigest: pulumi.Output<string> | undefined,
    opts: pulumi.CustomResourceOptions,
  ): pulumi.Resource {
    const wait = readySeconds > 0 ? { "pulumi.com/timeoutSeconds": String(readySeconds) } : NO_WAIT;
    const args = argumentsOf<{ spec: { selector: object; template: { metadata: { annotations?: Annotations } } } }>(
      object,
      wait,
    );
    const { template } = args.spec;
    // The Secret is read only at start.
    const own = template.metadata.annotations;
    const annotations = secretDigest ? { ...own, "gpuplane.io/secret-digest": secretDigest } : own;
    const spec = { ...args.spec, template: { ...template, metadata: { ...template.metadata, annotations } } };
    return new k8s.apps.v1.StatefulSet(id, { ...args, spec }, { ...opts, deleteBeforeReplace: true });
  }

  private waitOn(
    shell: ClusterShell,
    id: string,
    { name, replicas, readySeconds, ssh }: WorkspaceSettings,
    { metadata, spec }: KubernetesObject,
    statefulSet: pulumi.Resource,
  ): void {
    if (replicas === 0 || readySeconds === 0) return;
    const step = workspaceReadyStep(`${id}-ready`, {
      namespace: this.namespace,
      statefulSet: metadata.name,
      selector: `${WORKSPACE_LABEL}=${name}`,
      seconds: readySeconds,
      // The password stands for the Secret's digest in the template, which is not known yet.
      applied: [spec, ssh.password && ssh.passwordGeneration],
    });
    shell.run(step, {}, { parent: this, dependsOn: statefulSet }).stdout.apply((stdout) => {
      const warning = workspaceWarningOf(stdout, performance.timeOrigin);
      if (warning) void pulumi.log.warn(warning, this);
    });
  }
}

interface WorkspaceSecret {
  readonly resource: pulumi.Resource;
  readonly password?: pulumi.Output<string>;
  /** Changes with the contents, which are random and too long to be guessed from it. */
  readonly digest: pulumi.Output<string>;
}

/** The password, and the host key of a workspace that has no volume to keep one on. */
function workspaceSecret(
  name: string,
  { ssh, volume }: WorkspaceSettings,
  metadata: KubernetesObject["metadata"],
  opts: pulumi.CustomResourceOptions,
): WorkspaceSecret {
  const own = { parent: opts.parent };
  const keepers = { generation: String(ssh.passwordGeneration) };
  const password = ssh.password
    ? pulumi.secret(new random.RandomPassword(name, { length: 24, special: false, keepers }, own).result)
    : undefined;
  // ECDSA, because sshd reads no Ed25519 key from PEM.
  const hostKey = volume.enabled
    ? undefined
    : pulumi.secret(new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, own).privateKeyPem);

  const texts = { ...(password && { password }), ...(hostKey && { "host-key": hostKey }) };
  const data = Object.fromEntries(
    Object.entries(texts).map(([key, text]) => [key, text.apply((plain) => Buffer.from(plain).toString("base64"))]),
  );
  const digest = pulumi.output(texts).apply((all) => createHash("sha256").update(JSON.stringify(all)).digest("hex"));
  return {
    resource: new k8s.core.v1.Secret(name, { metadata: { ...metadata, annotations: APPLY_ANNOTATIONS }, data }, opts),
    password,
    digest: pulumi.unsecret(digest.apply((hex) => hex.slice(0, 12))),
  };
}
