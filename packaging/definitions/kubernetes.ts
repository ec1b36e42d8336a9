import { join } from "node:path";
import { parse } from "yaml";
import type { Fields, Kubernetes } from "../../config/upstream";
import { flagsOf, sourceOf } from "./flags";
import { captures, filesUnder, goRoot, read, structOf } from "./go";

interface Gate {
  readonly name: string;
  readonly versionedSpecs: readonly { readonly default: boolean; readonly lockToDefault: boolean }[];
}

function textUnder(folder: string, name?: RegExp): string {
  return filesUnder(folder, name)
    .map((file) => read(file))
    .join("\n");
}

function kubelet(version: string): Fields {
  const base = sourceOf("component-base", version);
  const source = [
    read(sourceOf("kubelet", version), "config/v1beta1/types.go"),
    read(base, "logs/api/v1/types.go"),
    read(base, "tracing/api/v1/types.go"),
    read(sourceOf("api", version), "core/v1/types.go"),
  ];
  return { apiVersion: "text", kind: "text", ...structOf(source.join("\n"), "KubeletConfiguration", "json") };
}

function gates(version: string): Kubernetes["gates"] {
  const list = "test/compatibility_lifecycle/reference/versioned_feature_list.yaml";
  // It has the Go constants' names, and a few gates are spelt otherwise.
  const constants = read(sourceOf("kubernetes", version), "pkg/features/kube_features.go");
  const spelt = (name: string): string =>
    new RegExp(`\\t${name} featuregate.Feature = "(\\w+)"`).exec(constants)?.[1] ?? name;
  const listed = (parse(read(sourceOf("kubernetes", version), list)) as Gate[]).map(({ name, versionedSpecs }) => {
    const latest = versionedSpecs.at(-1);
    return [spelt(name), latest?.lockToDefault ? latest.default : null] as const;
  });
  // The list leaves out the gates of these libraries.
  const base = sourceOf("component-base", version);
  const libraries = [join(sourceOf("client-go", version), "features"), join(base, "logs"), join(base, "featuregate")];
  const more = libraries.flatMap((folder) => captures(textUnder(folder), /Feature = "(\w+)"/g));
  return Object.fromEntries([...more.map((name) => [name, null] as const), ...listed]);
}

function admissionPlugins(version: string): string[] {
  const folders = [join(sourceOf("kubernetes", version), "plugin/pkg"), sourceOf("apiserver", version)];
  return folders.flatMap((folder) => captures(textUnder(folder), /\bPluginName += "([A-Z]\w+)"/g)).sort();
}

function cipherSuites(version: string): string[] {
  // Kubernetes takes every suite of Go's library, and adds older names for two.
  const aliases = read(sourceOf("component-base", version), "cli/flag/ciphersuites_flag.go");
  return captures(read(goRoot(), "src/crypto/tls/cipher_suites.go") + aliases, /"(TLS_\w+)"/g).sort();
}

export function kubernetesOf(version: string, binaryVersion: string): Kubernetes {
  return {
    kubelet: kubelet(version),
    flags: flagsOf(version, binaryVersion),
    gates: gates(version),
    admissionPlugins: admissionPlugins(version),
    cipherSuites: cipherSuites(version),
  };
}
