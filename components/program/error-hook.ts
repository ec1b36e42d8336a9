import * as pulumi from "@pulumi/pulumi";
import type { SiteNode } from "../../config/site";
import { stepBeforeRetry } from "../../hosts/plan/retry";
import type { Remote } from "../../hosts/recovery/remote";
import { END_WAITS_STEP } from "../../hosts/steps/cluster";

/**
 * Neither the Kubernetes provider nor Helm tries again when the VIP moves. And after any other failure Pulumi
 * reports only once every step in flight has ended, so those that merely wait are told to stop.
 */
export function errorHook(remote: Remote, adminNode: SiteNode): pulumi.ErrorHook {
  let ending: Promise<unknown> | undefined;
  return new pulumi.ErrorHook("gpuplane", async (failure) => {
    const step = stepBeforeRetry(failure);
    // The admin node may be the very host that is cut off. The failure that counts is the resource's own.
    if (step) await remote.run(adminNode, step).catch(() => undefined);
    else await (ending ??= remote.run(adminNode, END_WAITS_STEP).catch(() => undefined));
    return step !== undefined;
  });
}

/** Not on a step that runs at its deletion: without the program, `destroy` would report the missing hook and not the cause. */
export function withErrorHook(hook: pulumi.ErrorHook | undefined): pulumi.ComponentResourceOptions {
  if (!hook) return {};
  const attach: pulumi.ResourceTransformation = ({ type, props, opts }) =>
    /^(kubernetes|command):/.test(type) && props.delete === undefined
      ? { props, opts: { ...opts, hooks: { ...opts.hooks, onError: [hook] } } }
      : undefined;
  return { transformations: [attach] };
}
