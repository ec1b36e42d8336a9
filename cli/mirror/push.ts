import { resolve } from "node:path";
import type { Site } from "../../config/site";
import { type Contents, readContents } from "../../mirror/bundle/contents";
import { type Destination, misfits, pushBundle, unroutedRegistries } from "../../mirror/bundle/push";
import { pushAuthorization } from "../../mirror/bundle/push/account";
import { refuseIfAny } from "../../mirror/bundle/transfers";
import { MirrorClient } from "../../mirror/http/mirror";
import { bundleDirectory, bundleUrl, registryRoot, stylesToTry } from "../../mirror/layout";
import { readLock } from "../../mirror/lock";
import { loadStack } from "../project";
import type { PushOptions } from "./bundle-commands";
import { withProgress } from "./progress";

function destinationOf(site: Site, overwrite: boolean): Destination {
  const { mirror } = site;
  return {
    authorization: pushAuthorization(process.env),
    // --jobs is the limit.
    http: new MirrorClient(site, undefined, Infinity),
    bundleUrl: bundleDirectory(mirror) ? undefined : bundleUrl(mirror),
    rootsOf: (registry) => [...new Set(stylesToTry(mirror).map((style) => registryRoot(mirror, registry, style)))],
    overwrite,
  };
}

/** With a folder on the hosts as the mirror, images that no registry is named for stay in that folder. */
function uploadable(site: Site, contents: Contents, root: string): Contents {
  const directory = bundleDirectory(site.mirror);
  const unrouted = unroutedRegistries(site, contents);
  const images = contents.images.filter(({ registry }) => !unrouted.includes(registry));
  if (directory && images.length === 0) {
    throw new Error(
      `The mirror is a folder on the hosts, which takes no uploads. Copy ${root} to ${directory} on each.`,
    );
  }
  if (!bundleUrl(site.mirror)) throw new Error("The stack file names no mirror to upload to. Set mirror.url.");
  if (!directory && unrouted.length > 0) {
    throw new Error(
      `The bundle holds images of ${unrouted.join(", ")}, and the stack file names no repository for them. Set mirror.imageRepository or mirror.otherRegistries.`,
    );
  }
  return { ...contents, images };
}

export async function runPush(options: PushOptions): Promise<void> {
  const { site, file } = loadStack(options);
  const root = resolve(options.from);
  const whole = await readContents(root);
  if (!whole)
    throw new Error(`${root} holds no finished bundle. Run \`gpuplane bundle\`, or name its folder with --from.`);
  refuseIfAny(
    misfits(site, readLock(file), whole),
    `The bundle in ${root} was not made for ${file} as it is now, so nothing was uploaded:`,
    "Use the stack file and the lock that it was made with, or run `gpuplane bundle` again.",
  );
  const contents = uploadable(site, whole, root);
  const destination = destinationOf(site, options.overwrite ?? false);
  if (destination.authorization && (destination.bundleUrl ?? site.mirror.url)?.startsWith("http:")) {
    console.error("Warning: the mirror's URL is not HTTPS, so the password crosses the network unencrypted.");
  }

  const { uploaded, skipped } = await withProgress(process.stderr, (progress) =>
    pushBundle(root, contents, destination, { jobs: options.jobs, progress }),
  ).finally(() => destination.http.close());
  const directory = bundleDirectory(site.mirror);
  const next = directory ? `Copy ${root} to ${directory} on each host.` : "Now run `gpuplane mirror check`.";
  console.log(`Uploaded ${uploaded}; ${skipped} were already there. ${next}`);
}
