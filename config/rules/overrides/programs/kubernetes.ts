// The names that kubelet and the control plane's components share.
import type { Draft } from "../../../schema";
import { definitions, type Kubernetes } from "../../../upstream";
import { minorOf } from "../../../versions";
import { suggestion } from "../names";

export type Release = Kubernetes & { readonly title: string };

/** Undefined for a version that another rule refuses. */
export function releaseOf({ versions }: Draft): Release | undefined {
  const minor = minorOf(versions?.kubernetes ?? "");
  const release = definitions("kubernetes")[minor];
  return release && { ...release, title: `Kubernetes ${minor}` };
}

export function unknownName(what: string, name: string, known: readonly string[], owner: string): string | undefined {
  if (known.includes(name)) return undefined;
  return `${owner} has no ${what} ${JSON.stringify(name)}, and does not start with it. ${suggestion(name, known)}`;
}

export function gateObjection(name: string, on: boolean, { gates, title }: Release): string | undefined {
  if (gates[name] === !on) return `${title} locks the feature gate ${name} to ${!on}, and does not start. Remove it.`;
  return unknownName("feature gate", name, Object.keys(gates), title);
}

export const TLS_VERSIONS = ["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"];
