import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";
import { valueAt } from "../../config/merge";
import { parseCommandLine, REVISION_ANNOTATION } from "../steps/run";
import type { StackMemory } from "./facts";
import { layerMemory } from "./layers";

export const ROOT_CERTIFICATE_RESOURCE = "root-ca";

const exported = z.object({
  deployment: z.object({
    resources: z
      .array(
        z.object({
          urn: z.string(),
          type: z.string(),
          delete: z.boolean().optional(),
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
    .filter((resource) => !resource.delete)
    .map((resource) => ({
      ...resource,
      name: resource.urn.slice(resource.urn.lastIndexOf("::") + 2),
      run: parseCommandLine(textAt(resource.inputs, "create") ?? ""),
    }));
  const ofType = (suffix: string): typeof resources => resources.filter(({ type }) => type.endsWith(suffix));
  const revisions = resources.flatMap(({ name, run, inputs }): [string, string][] => {
    const revision = run?.revision ?? textAt(inputs, "metadata", "annotations", REVISION_ANNOTATION);
    return revision ? [[name, revision]] : [];
  });
  const root = ofType(":SelfSignedCert").find(({ name }) => name === ROOT_CERTIFICATE_RESOURCE);
  return {
    hadCluster: ofType(":Command").some(({ name }) => name.endsWith("-membership")),
    operator: ofType(":Command").find(({ name }) => name === "kubeconfig")?.run?.node,
    revisions: Object.fromEntries(revisions),
    releases: ofType(":Release").map(({ name }) => name),
    ...layerMemory(resources),
    rootCertificate: textAt(root?.outputs, "certPem"),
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
