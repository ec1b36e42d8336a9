import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached, cacheFolder } from "../support/cache";
import { run } from "../support/process";
import { withProgress } from "../support/progress";

export const GO_KUBERNETES_VERSION = "1.36.3";

interface GoBuild {
  /** The folder under `sandbox/go` that pins the versions. */
  readonly module: string;
  readonly packages: string;
  readonly variables?: Readonly<Record<string, string>>;
}

const kubernetesVariables = {
  "k8s.io/component-base/version.gitVersion": `v${GO_KUBERNETES_VERSION}`,
  "k8s.io/component-base/version.gitMajor": "1",
  "k8s.io/component-base/version.gitMinor": "36",
};

const BUILDS = {
  containerd: {
    module: "containerd",
    packages: "tool",
    variables: { "github.com/containerd/containerd/v2/version.Version": "v2.3.5" },
  },
  coredns: { module: "coredns", packages: "tool" },
  crictl: { module: "crictl", packages: "tool" },
  etcd: { module: "etcd", packages: "tool" },
  kubeadm: { module: "kubernetes", packages: "k8s.io/kubernetes/cmd/kubeadm", variables: kubernetesVariables },
  kubernetes: { module: "kubernetes", packages: "tool", variables: kubernetesVariables },
  pulumi: {
    module: "pulumi",
    packages: "tool",
    variables: { "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version": "v3.277.0" },
  },
  "pulumi-language-nodejs": { module: "pulumi-language-nodejs", packages: "tool" },
  "pulumi-resource-kubernetes": { module: "pulumi-resource-kubernetes", packages: "." },
} satisfies Record<string, GoBuild>;

export type GoBuildName = keyof typeof BUILDS;

function moduleFolder(name: GoBuildName): string {
  return join(__dirname, "..", "go", BUILDS[name].module);
}

function flags(name: GoBuildName): string[] {
  const build: GoBuild = BUILDS[name];
  const variables = Object.entries(build.variables ?? {}).map(([variable, value]) => `-X ${variable}=${value}`);
  return ["-trimpath", "-gcflags=all=-dwarf=false", "-ldflags", ["-s -w", ...variables].join(" ")];
}

export function goBuildFolder(name: GoBuildName): string {
  const folder = moduleFolder(name);
  const sources = readdirSync(folder)
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8"));
  return cacheFolder(name, [...flags(name), BUILDS[name].packages, ...sources]);
}

/** The folder that holds the build's programs. */
export function goBuild(name: GoBuildName): Promise<string> {
  return cached(goBuildFolder(name), (draft) =>
    withProgress(`build ${name} with Go`, () =>
      run(["go", "build", ...flags(name), "-o", `${draft}/`, BUILDS[name].packages], {
        cwd: moduleFolder(name),
        env: { ...process.env, CGO_ENABLED: "0", GOGC: "400" },
      }),
    ),
  );
}
