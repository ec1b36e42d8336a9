import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { cached, cacheFolder } from "../support/cache";
import { run } from "../support/process";
import { say, withProgress } from "../support/progress";

export const GO_KUBERNETES_VERSION = "1.36.3";
export const CILIUM_VERSION = "1.20.2";
export const NFD_VERSION = "0.19.0";

const CILIUM = "github.com/cilium/cilium";
const NFD = "sigs.k8s.io/node-feature-discovery";

interface GoBuild {
  /** The folder under `sandbox/go` that pins the versions. */
  readonly module: string;
  /** Separated by spaces. */
  readonly packages: string;
  readonly variables?: Readonly<Record<string, string>>;
  readonly tags?: string;
  readonly needsC?: boolean;
  /** Replaces one piece of text in the only package. */
  readonly patch?: readonly [from: string, to: string];
}

const kubernetesVariables = {
  "k8s.io/component-base/version.gitVersion": `v${GO_KUBERNETES_VERSION}`,
  "k8s.io/component-base/version.gitMajor": "1",
  "k8s.io/component-base/version.gitMinor": "36",
};

const controllers = {
  module: "controllers",
  tags: "ipam_provider_operator",
  variables: {
    [`${CILIUM}/pkg/version.ciliumVersion`]: CILIUM_VERSION,
    [`${NFD}/pkg/version.version`]: `v${NFD_VERSION}`,
    [`${NFD}/pkg/utils/hostpath.pathPrefix`]: "/host-",
  },
};

const BUILDS = {
  // Everything of Cilium that needs eBPF, and so runs only in the guest.
  "cilium-agent": {
    ...controllers,
    packages:
      "daemon cilium-dbg cilium-health cilium-health/responder hubble-relay plugins/cilium-cni tools/mount tools/sysctlfix".replace(
        /\S+/g,
        `${CILIUM}/$&`,
      ),
  },
  controllers: {
    ...controllers,
    packages: `${CILIUM}/operator ${NFD}/cmd/nfd-gc ${NFD}/cmd/nfd-master ${NFD}/cmd/nfd-worker ./coredns`,
  },
  containerd: {
    module: "containerd",
    packages: "tool",
    variables: { "github.com/containerd/containerd/v2/version.Version": "v2.3.5" },
  },
  crictl: { module: "crictl", packages: "tool" },
  etcd: { module: "etcd", packages: "tool" },
  kubeadm: { module: "kubernetes", packages: "k8s.io/kubernetes/cmd/kubeadm", variables: kubernetesVariables },
  kubernetes: { module: "kubernetes", packages: "tool", variables: kubernetesVariables },
  "local-path": { module: "local-path", packages: "tool" },
  "nvidia-toolkit": { module: "nvidia-toolkit", packages: "tool", needsC: true },
  pulumi: {
    module: "pulumi",
    packages: "tool",
    variables: { "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version": "v3.277.0" },
  },
  "pulumi-language-nodejs": {
    module: "pulumi-language-nodejs",
    packages: "tool",
    // Its relay to the engine drops the calls that are newer than it, such as that for error hooks.
    patch: ['fmt.Sprintf("127.0.0.1:%d", handle.Port)', "req.GetMonitorAddress()"],
  },
  "pulumi-resource-kubernetes": { module: "pulumi-resource-kubernetes", packages: "." },
} satisfies Record<string, GoBuild>;

export type GoBuildName = keyof typeof BUILDS;

/** Generated clients and clouds' SDKs: much of the source, and hardly ever run. Optimising them is wasted. */
const COLD_PACKAGES = [
  ...["applyconfigurations", "informers", "kubernetes", "listers"].map((folder) => `k8s.io/client-go/${folder}`),
  ...["k8s.io/api", "github.com/envoyproxy", "github.com/pulumi/pulumi-kubernetes/sdk"],
  ...["github.com/aws", "github.com/Azure", "cloud.google.com", "google.golang.org/api"],
  ...["github.com/pulumi/pulumi-cloud-sdk", "github.com/pulumi/pulumi/pkg/v3/codegen", "github.com/pb33f"],
  ...[`${CILIUM}/api`, `${CILIUM}/pkg/k8s/client`, "sigs.k8s.io/gateway-api/pkg/client"],
];

/** Started all at once, each build would compile the standard library for itself. With two, one links while one compiles. */
const inTurn = pLimit(2);

const builds = { asked: 0, done: 0 };

async function withTurn(name: string, build: () => Promise<void>): Promise<void> {
  builds.asked += 1;
  await inTurn(() => withProgress(`build ${name} with Go`, build));
  // Said at the end, since the first builds begin before the others have been asked for.
  say(`  ${++builds.done} of ${builds.asked} Go builds are done`);
}

function moduleFolder(name: GoBuildName): string {
  return join(__dirname, "..", "go", BUILDS[name].module);
}

function flags(name: GoBuildName): string[] {
  const build: GoBuild = BUILDS[name];
  const variables = Object.entries(build.variables ?? {}).map(([variable, value]) => `-X ${variable}=${value}`);
  const tags = build.tags ? ["-tags", build.tags] : [];
  // The API server does run the generated code.
  const cold = build.module === "kubernetes" ? [] : COLD_PACKAGES;
  const compiler = ["-gcflags=all=-dwarf=false", ...cold.map((path) => `-gcflags=${path}/...=-dwarf=false -N -l`)];
  return ["-trimpath", ...compiler, ...tags, "-ldflags", ["-s -w", ...variables].join(" ")];
}

export function goBuildFolder(name: GoBuildName): string {
  const folder = moduleFolder(name);
  const sources = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => /\.(go|mod|sum)$/.test(file))
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8"));
  const { packages, patch }: GoBuild = BUILDS[name];
  return cacheFolder(name, [...flags(name), packages, ...sources, ...(patch ?? [])]);
}

/** Copies of the package's files in `folder`, since Go's own are read-only. */
async function patchedFiles(
  name: GoBuildName,
  [from, to]: readonly [string, string],
  folder: string,
): Promise<string[]> {
  const listing = await run(["go", "list", "-json=Dir,GoFiles", BUILDS[name].packages], { cwd: moduleFolder(name) });
  const { Dir, GoFiles } = JSON.parse(listing) as { Dir: string; GoFiles: string[] };
  return GoFiles.map((file) => {
    writeFileSync(join(folder, file), readFileSync(join(Dir, file), "utf8").replace(from, to));
    return join(folder, file);
  });
}

/** The folder that holds the build's programs. */
export function goBuild(name: GoBuildName): Promise<string> {
  const { packages, needsC, patch }: GoBuild = BUILDS[name];
  return cached(goBuildFolder(name), (draft) =>
    withTurn(name, async () => {
      const what = patch
        ? [join(draft, name), ...(await patchedFiles(name, patch, draft))]
        : [`${draft}/`, ...packages.split(" ")];
      await run(["go", "build", ...flags(name), "-o", ...what], {
        cwd: moduleFolder(name),
        env: { ...process.env, CGO_ENABLED: needsC ? "1" : "0", GOGC: "400" },
      });
    }),
  );
}

/** The read-only sources of the modules whose charts and CRDs the mirror serves. */
export interface UpstreamSources {
  readonly cilium: string;
  readonly nfd: string;
  readonly gatewayApi: string;
}

/** `build` is one whose go.mod pins the module. */
export async function sourceOf(module: string, build: GoBuildName = "controllers"): Promise<string> {
  const answer = await run(["go", "mod", "download", "-json", module], { cwd: moduleFolder(build) });
  return (JSON.parse(answer) as { Dir: string }).Dir;
}

export async function upstreamSources(): Promise<UpstreamSources> {
  return {
    cilium: await sourceOf(CILIUM),
    nfd: await sourceOf(NFD),
    gatewayApi: await sourceOf("sigs.k8s.io/gateway-api"),
  };
}
