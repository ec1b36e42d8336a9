import { coerce, satisfies } from "semver";
import { byKey, CHART_KEYS, CHARTS } from "./layers";

/** The versions of a stack file that names none, each spelt as its project tags it. */
export const DEFAULT_VERSIONS = {
  kubernetes: "v1.36.4",
  containerd: "2.3.5",
  runc: "v1.5.1",
  cniPlugins: "v1.9.1",
  crictl: "v1.36.0",
  kubeVip: "v1.2.3",
  gatewayApi: "v1.6.1",
  ...byKey(CHART_KEYS, (key) => CHARTS[key].version),
} as const;

export type VersionKey = keyof typeof DEFAULT_VERSIONS;
export type Versions = Readonly<Record<VersionKey, string>>;

export function withoutV(version: string): string {
  return version.replace(/^v/, "");
}

export function withV(version: string): string {
  return `v${withoutV(version)}`;
}

/** Either spelling is accepted; file names and tags need the project's own. */
export function canonicalVersion(key: VersionKey, version: string): string {
  return DEFAULT_VERSIONS[key].startsWith("v") ? withV(version) : withoutV(version);
}

/** `1.36` for `v1.36.4`. */
export function minorOf(version: string): string {
  return withoutV(version).split(".").slice(0, 2).join(".");
}

/** What follows the numbers does not count, as in a release candidate or a distribution's kernel. */
export function within(version: string, range: string): boolean {
  return satisfies(coerce(version) ?? version, range);
}

/** The release lines of the rest that are known to work. */
export const SUPPORTED = { kubernetes: "1.33 - 1.36", containerd: "2.0 - 2.3", kubeVip: "1.0 - 1.2" } as const;

export function inWords(range: string): string {
  return range.replace(" - ", " to ");
}

/** The tag of the pause image that each supported kubeadm expects. */
export const PAUSE_TAGS: Readonly<Record<string, string>> = {
  "1.33": "3.10",
  "1.34": "3.10.1",
  "1.35": "3.10.1",
  "1.36": "3.10.2",
};
