import { copyFile, mkdir, readdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { paths, type StackPlace } from "../../sandbox/paths";
import { stackEnvironment } from "../../sandbox/stack/environment";
import { createStack } from "../../sandbox/stack/stack";
import type { Context } from "../context";
import { largeSite } from "../large-site";
import { peaksOf } from "../observe/processes";
import { engineFlags } from "../pulumi-up";
import { previewMeasures } from "../report/measures";
import { inScratchFolder } from "../scratch";
import { startTimed } from "../timed";

const NO_NETWORK = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"];

/** The checkout's code under another root, so that no stack file is written into the checkout. */
async function throwawayStack(folder: string): Promise<StackPlace> {
  const project = join(folder, "project");
  await mkdir(project);
  for (const entry of await readdir(paths.project, { withFileTypes: true })) {
    if (/^(\.|Pulumi\..+\.yaml$)/.test(entry.name)) continue;
    await (entry.isFile() ? copyFile : symlink)(join(paths.project, entry.name), join(project, entry.name));
  }
  const [backend, kubeconfig, workshop] = [join(folder, "backend"), join(folder, "kubeconfig"), join(folder, "stack")];
  return { name: "bench", project, backend, kubeconfig, workshop };
}

async function previewOnce(context: Context, stack: StackPlace, nodes: number, checkpoints: boolean): Promise<void> {
  const { settings, record } = context;
  await createStack(stack, largeSite(nodes));
  const env = { ...stackEnvironment(stack), GPUPLANE_OFFLINE: "1", PULUMI_SKIP_CHECKPOINTS: String(!checkpoints) };
  const run = startTimed([...NO_NETWORK, "pulumi", "preview", ...engineFlags(settings)], { cwd: stack.project, env });
  const [{ seconds, stdout }, peaks] = await Promise.all([run.finished, peaksOf(run)]);
  const members = new Set(stdout.match(/\S+-membership(?= +create)/g)).size;
  if (members !== nodes) throw new Error(`The preview of ${nodes} nodes plans to join ${members}.`);
  const measures = previewMeasures(nodes, checkpoints);
  record(measures.time, seconds, /\d+ to create/.exec(stdout)?.[0]);
  record(measures.tree, peaks.tree);
  record(measures.largest, peaks.largest, peaks.largestName);
}

export function preview(context: Context): Promise<void> {
  const { rounds, previewNodes, withCheckpoints } = context.settings;
  return inScratchFolder(async (folder) => {
    const stack = await throwawayStack(folder);
    for (const checkpoints of withCheckpoints ? [false, true] : [false]) {
      for (let round = 1; round <= rounds; round++) {
        for (const nodes of previewNodes) await previewOnce(context, stack, nodes, checkpoints);
      }
    }
  });
}
