import type { Architecture } from "../../config/mirror";
import type { VersionKey } from "../../config/versions";
import type { Chart } from "../layout";

export type PublisherChecksum =
  /** The digest and nothing else. */
  | { readonly format: "digest"; readonly url: string }
  /** Lines of `DIGEST  NAME`, perhaps inside a PGP signature's frame. */
  | { readonly format: "sha256sum"; readonly url: string; readonly name: string }
  /** A Helm repository's index, with a `digest` for each version of each chart. */
  | ({ readonly format: "helm-index"; readonly url: string } & Chart);

export interface FileArtifact {
  /** In the bundle's folder. */
  readonly path: string;
  /** A `program` is an ELF file, and an `archive` is a .tar.gz of such. */
  readonly kind: "program" | "archive" | "chart" | "crd";
  /** Absent for an add-on's chart. */
  readonly versionKey?: VersionKey;
  readonly architecture?: Architecture;
  /** At its publisher; `oci://` for a chart in a registry. Absent for a chart that has to be put into the bundle by hand. */
  readonly url?: string;
  readonly checksum?: PublisherChecksum;
  /** Installed when the bundle has it. */
  readonly optional?: boolean;
  /** Its name in bundles that were made by hand. */
  readonly olderPath?: string;
}

export interface ImageReference {
  /** `registry/name`, then `:tag`, `@digest` or both. */
  readonly reference: string;
  readonly registry: string;
  readonly name: string;
  readonly tag?: string;
  readonly digest?: string;
}

export interface ImageArtifact extends ImageReference {
  /** The key of the stack file that brings it, such as `versions.cilium`. */
  readonly source: string;
  /** Where it may run. */
  readonly nodes: readonly string[];
  /** Set where each architecture has a tag of its own. */
  readonly architecture?: Architecture;
  /** An install does not start it. */
  readonly optional?: boolean;
  /** Why its tag may be wrong. */
  readonly assumed?: string;
}

/** An image that is needed, but cannot be named yet. */
export interface UnresolvedImage {
  readonly name: string;
  readonly reason: string;
}

export interface Inventory {
  readonly architectures: readonly Architecture[];
  readonly files: readonly FileArtifact[];
  readonly images: readonly ImageArtifact[];
  readonly unresolved: readonly UnresolvedImage[];
}

/** An image as one part of the site asks for it. */
export interface WantedImage extends Pick<ImageArtifact, "source" | "nodes" | "optional" | "assumed"> {
  /** As a pod would spell it. */
  readonly reference: string;
  /** Its operator adds `-<system>` to the tag, or `-<system>-<architecture>`. */
  readonly suffix?: "system" | "system-architecture";
  /** Why it has no tag yet. */
  readonly unresolved?: string;
}

/** Fills in what a container runtime would: docker.io, `library/` and `latest`. */
export function parseReference(text: string): ImageReference {
  const [named = "", digest] = text.trim().split("@");
  const [, repository = named, written] = /^(.+):([^:/]+)$/.exec(named) ?? [];
  const [first = "", ...rest] = repository.split("/");
  const hasRegistry = rest.length > 0 && /[.:]|^localhost$/.test(first);
  const registry = hasRegistry && first !== "index.docker.io" ? first.toLowerCase() : "docker.io";
  const path = hasRegistry ? rest.join("/") : repository;
  const name = registry === "docker.io" && !path.includes("/") ? `library/${path}` : path;
  const tag = written ?? (digest ? undefined : "latest");
  const reference = `${registry}/${name}${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
  return { reference, registry, name, ...(tag && { tag }), ...(digest && { digest }) };
}
