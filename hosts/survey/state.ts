import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";
import { TEAM_LABEL } from "../../config/apps/names";
import { CA_SECRET, rootGenerationOf, ROOTS_ANNOTATION } from "../../config/issuer";
import { valueAt } from "../../lib/merge";
import { parseCommandLine, REVISION_ANNOTATION } from "../steps/run";
import { fingerprints, type Shared } from "./cluster";
import { APPLIED_LABEL, labelledKind, objectId } from "./objects";

export const CLUSTER_TYPE = "gpuplane:index:GpuCluster";
export const ADOPTED_ROOT_TYPE = "gpuplane:index:AdoptedRoot";

export interface ChartInputs {
  readonly path: string;
  readonly values: unknown;
}

/** What the stack's state held when this run began. */
export interface StackMemory extends Shared {
  readonly hadCluster: boolean;
  /** The control plane that the cluster's steps last ran on. */
  readonly adminNode?: string;
  /** By resource name. */
  readonly revisions: Readonly<Partial<Record<string, string>>>;
  readonly releases: readonly string[];
  /** The PEM of each root that the stack has made, by generation. */
  readonly madeRoots?: Readonly<Partial<Record<number, string>>>;
  /** The first of those, where it came with the cluster. */
  readonly adoptedRoot?: string;
  /** The names of the pools and the L2 policy, by their resources' names. */
  readonly objectNames?: Readonly<Partial<Record<string, string>>>;
  /** The node that each sweep would run on, by the step's name. */
  readonly sweepers?: Readonly<Partial<Record<string, string>>>;
  readonly l2Interfaces?: readonly string[];
  /** By `namespace/release`. */
  readonly charts?: Readonly<Partial<Record<string, ChartInputs>>>;
  /** By `objectId`, each with its label `gpuplane.io/applied`. */
  readonly objects?: Readonly<Partial<Record<string, { kind: string; applied?: string; spec?: unknown }>>>;
  /** Those whose namespace goes with them. */
  readonly deletableTeams?: readonly string[];
  readonly corefile?: string;
  /** The pods' specs, by their StatefulSet's name. */
  readonly workspacePods?: Readonly<Record<string, unknown>>;
}

const exported = z.object({
  deployment: z.object({
    resources: z
      .array(
        z.object({
          urn: z.string(),
          type: z.string(),
          delete: z.boolean().optional(),
          retainOnDelete: z.boolean().optional(),
          inputs: z.unknown().optional(),
          outputs: z.unknown().optional(),
        }),
      )
      .nullish(),
  }),
});

function textAt(root: unknown, ...path: string[]): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" ? value : undefined;
}

export function parseMemory(json: string): StackMemory {
  const resources = (exported.parse(JSON.parse(json)).deployment.resources ?? [])
    // A project may hold resources of its own, under any name.
    .filter((resource) => !resource.delete && resource.urn.includes(`${CLUSTER_TYPE}$`))
    .map((resource) => ({
      ...resource,
      name: resource.urn.slice(resource.urn.lastIndexOf("::") + 2),
      run: parseCommandLine(textAt(resource.inputs, "create") ?? ""),
    }));
  type Resource = (typeof resources)[number];
  const ofKind = (kind: string): Resource[] => resources.filter(({ type }) => type.endsWith(`:${kind}`));
  const find = (kind: string, name: string): Resource | undefined => ofKind(kind).find((each) => each.name === name);
  const table = <T>(rows: Resource[], row: (each: Resource) => [string | number | undefined, T]): Record<string, T> =>
    Object.fromEntries(rows.map(row).flatMap(([key, value]) => (key ? [[key, value]] : [])));
  const releaseOf = (inputs: unknown): string => `${textAt(inputs, "namespace")}/${textAt(inputs, "name")}`;
  const ofReleases = (...path: string[]): Record<string, string | undefined> =>
    table(ofKind("Release"), (each) => [releaseOf(each.inputs), textAt(each, ...path)]);
  const steps = resources.filter(({ run }) => run);
  const interfaces = valueAt(ofKind("CiliumL2AnnouncementPolicy")[0], ["inputs", "spec", "interfaces"]);
  const adoptedRoot = textAt(
    resources.find(({ type }) => type === ADOPTED_ROOT_TYPE),
    "inputs",
    "certificate",
  );
  return {
    hadCluster: steps.some(({ name }) => name.endsWith("-membership")),
    adminNode: find("Command", "kubeconfig")?.run?.node,
    revisions: table(resources, ({ name, run, inputs }) => {
      const revision = run?.revision ?? textAt(inputs, "metadata", "annotations", REVISION_ANNOTATION);
      return [revision && name, revision];
    }),
    releases: ofKind("Release").map(({ name }) => name),
    chartVersions: ofReleases("outputs", "version"),
    descriptions: ofReleases("inputs", "description"),
    trustedRoots: fingerprints(
      textAt(find("Secret", CA_SECRET.name), "inputs", "metadata", "annotations", ROOTS_ANNOTATION),
    ),
    madeRoots: {
      ...table(ofKind("SelfSignedCert"), ({ name, outputs }) => [rootGenerationOf(name), textAt(outputs, "certPem")]),
      ...(adoptedRoot && { 1: adoptedRoot }),
    },
    adoptedRoot,
    objectNames: table(
      ["CiliumLoadBalancerIPPool", "CiliumL2AnnouncementPolicy"].flatMap(ofKind),
      ({ name, inputs }) => [name, textAt(inputs, "metadata", "name")],
    ),
    sweepers: table(
      steps.filter(({ name }) => name.endsWith("-sweep")),
      ({ name, run }) => [name, run?.node],
    ),
    charts: table(ofKind("Release"), ({ inputs }) => [
      releaseOf(inputs),
      { path: textAt(inputs, "chart") ?? "", values: valueAt(inputs, ["values"]) ?? {} },
    ]),
    objects: table(resources, ({ type, inputs }) => {
      const kind = labelledKind(type);
      const [namespace, name] = ["namespace", "name"].map((key) => textAt(inputs, "metadata", key));
      const applied = textAt(inputs, "metadata", "labels", APPLIED_LABEL);
      return [
        kind && objectId(kind, { namespace, name }),
        { kind: kind ?? "", applied, spec: valueAt(inputs, ["spec"]) },
      ];
    }),
    deletableTeams: ofKind("Namespace").flatMap(({ inputs, retainOnDelete }) =>
      retainOnDelete ? [] : (textAt(inputs, "metadata", "labels", TEAM_LABEL) ?? []),
    ),
    corefile: textAt(ofKind("ConfigMapPatch")[0], "inputs", "data", "Corefile"),
    workspacePods: table(ofKind("StatefulSet"), ({ inputs }) => [
      textAt(inputs, "metadata", "name"),
      valueAt(inputs, ["spec", "template", "spec"]),
    ]),
    l2Interfaces: Array.isArray(interfaces) ? interfaces.map(String) : undefined,
  };
}

/**
 * A program is not told what its stack already holds, and stack outputs exist only after a run that succeeded.
 * The export takes no lock and decrypts nothing.
 */
export async function readMemory(stackName: string, projectDir?: string): Promise<StackMemory> {
  const args = ["stack", "export", "--non-interactive", "--stack", stackName];
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const { stdout } = await promisify(execFile)("pulumi", args, { cwd: projectDir, env, maxBuffer: 2 ** 30 });
  return parseMemory(stdout);
}
