// A component's flags are those of the nearest binary on conda-forge, with what the source has gained or lost since.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Flags, Kind, Kubernetes } from "../../config/upstream";
import { captures, filesUnder, kindOf, moduleFolder, read } from "./go";

/** The module of Kubernetes itself, or of one of its libraries. */
export function sourceOf(name: string, version: string): string {
  return moduleFolder(`k8s.io/${name}@v${name === "kubernetes" ? version : version.replace(/^1/, "0")}`);
}

function binaries(version: string): string {
  const prefix = join(tmpdir(), `gpuplane-kubernetes-${version}`);
  const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  if (!existsSync(prefix)) execFileSync("micromamba", [...create, `kubernetes-server=${version}`]);
  return join(prefix, "bin");
}

interface Declared {
  readonly name: string;
  readonly kind: Kind;
  readonly file: string;
  readonly hidden: boolean;
}

const DECLARATION = /\b(?:fs|\w*[fF]lag\w*|\w+[fF][sS])\.(\w*?)(?:VarP?\(\s*[^\n"]+?,\s*|P?\()"([a-z][-a-z0-9]*)",/g;

function declared(version: string): Declared[] {
  const own = ["cmd/kube-apiserver", "cmd/kube-controller-manager", "cmd/kube-scheduler", "pkg/kubeapiserver"];
  const folders = [
    ...[...own, "pkg/controlplane"].map((folder) => join(sourceOf("kubernetes", version), folder)),
    ...["apiserver", "component-base", "controller-manager"].map((name) => sourceOf(name, version)),
    join(sourceOf("cloud-provider", version), "options"),
  ];
  return folders
    .flatMap((folder) => filesUnder(folder))
    .flatMap((file) => {
      const text = read(file);
      const hidden = captures(text, /Mark(?:Deprecated|Hidden)\("([-\w]+)"/g);
      return [...text.matchAll(DECLARATION)]
        .filter(([, type = ""]) => !/^(Mark|Set$)/.test(type))
        .map(([, type = "", name = ""]) => ({
          name,
          kind: kindOf(type) ?? "text",
          file,
          hidden: hidden.includes(name),
        }));
    });
}

function accepted(program: string, source: readonly Declared[]): Map<string, Kind> {
  const help = execFileSync(program, ["--help"], { encoding: "utf8" });
  const listed = [...help.matchAll(/^ {2}(?:-\w, | {4})--([-\w]+)(?: (\S+))?/gm)].map(
    ([, name = "", type = "bool"]): [string, Kind] => [name, type === "Level" ? "integer" : (kindOf(type) ?? "text")],
  );
  // With --help the program parses its flags and starts nothing.
  const takes = (name: string): boolean =>
    !spawnSync(program, ["--help", `--${name}=0`], { encoding: "utf8" }).stderr.includes("unknown flag");
  const hidden = source.filter(({ name, hidden }) => hidden && takes(name));
  return new Map([...hidden.map(({ name, kind }): [string, Kind] => [name, kind]), ...listed]);
}

export function flagsOf(version: string, binaryVersion: string): Kubernetes["flags"] {
  const [before, now] = [declared(binaryVersion), declared(version)];
  const [had, has] = [new Set(before.map(({ name }) => name)), new Set(now.map(({ name }) => name))];
  const of = (program: string): Flags => {
    const flags = accepted(join(binaries(binaryVersion), program), before);
    // A new flag is a component's if most of its older neighbours are: those of its file, or else of its folder.
    const belongs = ({ file }: Declared): boolean => {
      const older = now.filter((each) => had.has(each.name) && dirname(each.file) === dirname(file));
      const inFile = older.filter((each) => each.file === file);
      const neighbours = inFile.length > 0 ? inFile : older;
      return 2 * neighbours.filter(({ name }) => flags.has(name)).length >= neighbours.length;
    };
    const kept = [...flags].filter(([name]) => has.has(name) || !had.has(name));
    const added = now.filter((each) => !had.has(each.name) && belongs(each));
    return Object.fromEntries([...kept, ...added.map(({ name, kind }): [string, Kind] => [name, kind])].sort());
  };
  return {
    apiServer: of("kube-apiserver"),
    controllerManager: of("kube-controller-manager"),
    scheduler: of("kube-scheduler"),
  };
}
