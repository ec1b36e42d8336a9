import { X509Certificate } from "node:crypto";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { HostnameOwners } from "../../config/apps/ownership";
import { LAYERS, NAMESPACES } from "../../config/layers";
import type { PodSecurityLevel } from "../../config/placement";
import type { GatewaySettings } from "../../config/site";
import { gatewayApiStep } from "../../hosts/steps/layers";
import { condition, currentCondition, type Status } from "../../hosts/steps/readiness";
import type { Run } from "../../hosts/steps/run";
import type { Step } from "../../hosts/steps/step";
import {
  GATEWAY,
  GATEWAY_SERVICE,
  httpRedirectRoute,
  sharedGateway,
  WILDCARD_CERTIFICATE,
  wildcardCertificate,
} from "../../manifests/gateway";
import { hostnameAdmission, hostnameProbe } from "../../manifests/hostname-admission";
import { announcementLease } from "../../manifests/load-balancer";
import { APPLY_ANNOTATIONS, Layer, type LayerArgs, type LayerOptions, referenceTo } from "./base/layer";

export interface GatewayApiArgs extends LayerArgs {
  /** Where the CRDs come from, as `gatewayApiDownloads` gives it. */
  readonly downloads: Step["parameters"];
  readonly run?: Run;
}

/** The CRDs stay when the layer is switched off: deleting them would delete every team's routes. */
export class GatewayApi extends Layer {
  constructor(name: string, { shell, downloads, run }: GatewayApiArgs, opts: LayerOptions) {
    super("GatewayApi", name, opts, LAYERS.gatewayApi.name);
    this.step(shell, gatewayApiStep(downloads), { run }, this.following());
    this.registerOutputs();
  }
}

export interface SharedGatewayArgs extends LayerArgs {
  readonly settings: GatewaySettings;
  /** Who may serve which name, as `hostnameAdmissionSettings` gives it. Default: anybody any name. */
  readonly admission?: HostnameOwners;
  /** When it changes, the wildcard certificate is issued anew. */
  readonly rootCertificate: pulumi.Input<string>;
  /** When it changes, the layer waits for the certificate again. */
  readonly rootIdentity?: string;
  /** The layer then waits for a node to announce the address. */
  readonly announced?: boolean;
  readonly podSecurity?: PodSecurityLevel;
}

/** `Programmed` says only that the Service has an address. */
const ANNOUNCED: Status = {
  object: `${NAMESPACES.cilium}:lease/${announcementLease(GATEWAY_SERVICE)}`,
  path: "{.spec.holderIdentity}",
  pattern: ".+",
};

export class SharedGateway extends Layer {
  constructor(name: string, args: SharedGatewayArgs, opts: LayerOptions) {
    super("SharedGateway", name, opts, LAYERS.gateway.name);
    const { shell, settings, admission, rootCertificate, rootIdentity, podSecurity = "restricted" } = args;
    const { namespace } = GATEWAY;
    const leftovers = {
      namespace,
      podSelector: "io.cilium.gateway/owning-gateway",
      objects: [`secret/${WILDCARD_CERTIFICATE}`],
    };
    const home = this.namespace(namespace, { level: podSecurity, keep: true });
    const sweeper = shell.sweeper(name, leftovers, this.following(home));

    const wildcard = wildcardCertificate(settings);
    const spec = pulumi
      .output(rootCertificate)
      .apply(
        (pem) => wildcardCertificate({ ...settings, rootFingerprint: new X509Certificate(pem).fingerprint256 }).spec,
      );
    const certificate = new k8s.apiextensions.CustomResource(
      this.child(WILDCARD_CERTIFICATE),
      { ...wildcard, metadata: { ...wildcard.metadata, annotations: APPLY_ANNOTATIONS }, spec },
      this.following(sweeper),
    );
    const gateway = sharedGateway(settings);
    const policy = this.applyAll(admission ? hostnameAdmission(admission) : [], sweeper);
    const objects = this.applyAll(
      [gateway, ...(settings.httpRedirect ? [httpRedirectRoute()] : [])],
      sweeper,
      ...policy,
    );

    const statuses = [
      currentCondition(referenceTo(wildcard), "Ready"),
      condition(referenceTo(gateway), "Programmed"),
      {
        object: referenceTo(gateway),
        path: "{.status.addresses[*].value}",
        pattern: settings.address.replaceAll(".", "\\."),
      },
      {
        object: referenceTo(gateway),
        path: '{.status.listeners[?(@.name=="https")].conditions[?(@.type=="ResolvedRefs")].status}',
        pattern: "True",
      },
      ...(args.announced ? [ANNOUNCED] : []),
    ];
    const readiness = { what: "the shared Gateway", namespace, statuses, applied: [wildcard, gateway, rootIdentity] };
    const admits = admission && hostnameProbe(admission);
    shell.ready(name, { ...readiness, admits }, this.following(certificate, ...objects));
    this.registerOutputs();
  }
}
