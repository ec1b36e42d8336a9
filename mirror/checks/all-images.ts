import { MirrorError, type MirrorFinding } from "../finding";
import type { MirrorClient } from "../http/client";
import { OciLayout } from "../images/oci-layout";
import { type ChartContents, inventory } from "../inventory";
import { bundleDirectory, bundleUrl, isOnSite, isRouted, pauseImage } from "../layout";
import { isRequired } from "../sources";
import type { Access } from "./access";
import { checkStore, imagesByNode, type NeededImage, neededImages } from "./images";
import { architecturesOf, isComplete, isInstalling, type Needs } from "./needs";
import { Receipts } from "./receipts";
import { checkRegistries } from "./registries";

async function checkPulledImages(
  client: MirrorClient,
  images: readonly NeededImage[],
  needs: Needs,
  { cacheFolder, warm }: Access,
): Promise<readonly MirrorFinding[]> {
  const { site } = client;
  const receipts = cacheFolder === undefined ? undefined : await Receipts.read(site, cacheFolder);
  const installing = new Set(Object.entries(needs.hosts).flatMap(([name, host]) => (isInstalling(host) ? [name] : [])));
  // Any run of the runtime step pulls the pause image.
  const asked = images.filter(
    (image) =>
      !receipts?.covers(image) ||
      image.reference === pauseImage(site.versions) ||
      image.nodes.some((node) => installing.has(node)),
  );
  const { findings, passed } = await checkRegistries(client, asked, warm);
  receipts?.update(asked, passed);
  return findings;
}

/** In the registries, and in each host's folder for those that are imported from there. */
export async function checkImages(
  client: MirrorClient,
  needs: Needs,
  access: Access,
  charts: ChartContents = {},
): Promise<MirrorFinding[]> {
  const { site } = client;
  const systems = Object.fromEntries(Object.entries(needs.hosts).map(([name, { system }]) => [name, system]));
  const all = inventory(site, architecturesOf(needs), { charts, systems });
  const { images, unresolved } = all;
  const wanted = images.filter((image) => !image.optional || isComplete(needs));
  const isImported = ({ registry }: { registry: string }): boolean =>
    bundleDirectory(site.mirror) !== undefined && !isRouted(site, registry) && !isOnSite(site, registry);
  const local = imagesByNode(neededImages(wanted.filter(isImported), needs));
  const imported = [...(access.directories ?? [])].map(async ([node, listing]) => {
    const layout = new OciLayout(`${bundleUrl(site.mirror)}`, listing);
    const { findings } = await checkStore(site, layout, local.get(node) ?? []);
    return findings.map((finding) => ({ ...finding, nodes: [node] }));
  });
  const pulled = neededImages(
    wanted.filter((image) => !isImported(image)),
    needs,
  );
  access.onInventory?.({ ...all, files: all.files.filter((file) => isRequired(site.mirror, file)) });
  const unnamed = (isComplete(needs) ? unresolved : []).map(({ name, reason }) =>
    new MirrorError("mirror-image", `${name} was not looked for.`, reason).toFinding([], "warn"),
  );
  return [...(await Promise.all([checkPulledImages(client, pulled, needs, access), ...imported])).flat(), ...unnamed];
}
