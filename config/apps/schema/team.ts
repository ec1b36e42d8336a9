import type { z } from "zod";
import * as is from "../../schema/formats";
import { appName, cores, size } from "./formats";

const quota = is.section({
  gpus: is
    .integer(0, 100_000)
    .optional()
    .describe("Cards that its pods hold at once. A slice of a card counts as one."),
  gpuMemoryMiB: is.integer(0, 1_000_000_000).optional().describe("GPU memory that its pods hold on HAMi's nodes."),
  cpu: cores(1_000_000).optional().describe("Cores that its pods request."),
  memory: size.optional().describe("The sum of its pods' memory limits."),
});

export const team = is.section({
  name: appName.describe("Its namespace has this name."),
  members: is
    .list(is.userName)
    .default([])
    .describe("Who works there. `gpuplane kubeconfig --user` issues their credentials."),
  quota: quota.prefault({}).describe("What is left out has no limit."),
  podSecurity: is.oneOf("baseline", "restricted").default("baseline").describe("Workspaces need `baseline`."),
  deleteOnRemoval: is.flag
    .default(false)
    .describe("Deletes the namespace, with its pods and claims, when a later `up` removes the team."),
});

export type TeamSettings = z.output<typeof team>;
