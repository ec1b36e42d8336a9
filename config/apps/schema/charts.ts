import { z } from "zod";
import * as is from "../../schema/formats";
import { within } from "../../versions";
import { absolutePath, appName, chartVersion, image } from "./formats";

export const NFS_VERSION = "4.13.4";

const rollBackFrom = chartVersion.optional().describe("The running version, to allow an older `version`.");

const reclaimPolicy = is
  .oneOf("Delete", "Retain")
  .default("Retain")
  .describe("What becomes of a deleted claim's folder. `Retain` is also given to existing volumes.");

export const nfs = is.section({
  server: is.host.describe("The NFS server's address, or a name that the site resolves."),
  share: is
    .text("/|(?:/[\\w.][-\\w.]*)+", "write the export's absolute path, such as /srv/k8s, with no slash at its end.")
    .describe("The export. Each volume is a folder under `<folder>/<namespace>/` in it."),
  folder: is
    .text("\\.|\\w[-\\w.]*(?:/\\w[-\\w.]*)*", "write a path inside the share, such as clusters/lab, or a dot for none.")
    .optional()
    .describe(
      "For this cluster's new volumes; `.` is the share itself. Default: `<cluster.name>_<cluster.apiAddress>`.",
    ),
  className: is.shortName.default("nfs").describe("The StorageClass's name."),
  defaultClass: is.flag.default(true).describe("Serves the claims that name no class."),
  reclaimPolicy,
  mountOptions: is
    .list(is.text("[a-z_][-\\w.=:]*", "write one option, such as nfsvers=4.1."))
    .default(["nfsvers=4.1", "hard"])
    .describe("Options for mounting the export."),
  version: chartVersion
    .overwrite((version) => version.replace(/^v/, ""))
    .refine((version) => within(version, "4.11 - 4.13"), {
      error: `gpuplane supports 4.11 to 4.13; before 4.11 a volume's deletion takes other volumes' files. Choose one such as ${NFS_VERSION}.`,
    })
    .default(NFS_VERSION)
    .describe("The csi-driver-nfs chart, from 4.11 to 4.13."),
  rollBackFrom,
  values: is.overrides.describe("Helm values, merged over ours."),
});

export type NfsSettings = z.output<typeof nfs>;

export const LOCAL_VERSION = "0.0.37";

export const local = is.section({
  path: absolutePath.describe("A folder of its own on each node. Each volume is under `<namespace>/<claim>/` in it."),
  className: is.shortName.default("local").describe("The StorageClass's name."),
  defaultClass: is.flag
    .optional()
    .describe("Serves the claims that name no class. Default: unless `storage.nfs` does."),
  reclaimPolicy,
  version: chartVersion
    .overwrite((version) => version.replace(/^v/, ""))
    .refine((version) => within(version, `>=${LOCAL_VERSION} <0.1.0`), {
      error: `gpuplane's settings are for the chart from ${LOCAL_VERSION} on. Choose that, or a later 0.0 release.`,
    })
    .default(LOCAL_VERSION)
    .describe("Rancher's local-path-provisioner chart."),
  rollBackFrom,
  values: is.overrides.describe("Helm values, merged over ours."),
});

export type LocalSettings = z.output<typeof local>;

const manifest = z.record(z.string(), z.unknown(), {
  error: "write one object, with its apiVersion, kind and metadata.",
});

export const addon = is.section({
  name: appName.describe("The Helm release's name."),
  chart: is.shortName.optional().describe("The mirror has it as `charts/<chart>-<version>.tgz`. Default: `name`."),
  version: chartVersion.optional().describe("The chart's version. Without it, the add-on has only `manifests`."),
  rollBackFrom,
  source: is
    .text(
      "(?:https|oci)://[A-Za-z0-9][-A-Za-z0-9.]*(?::[0-9]{1,5})?(?:/[-\\w.~+%]+)+",
      "write the https:// URL of the chart's archive, or its oci:// name without a tag, with no credentials or query.",
    )
    .refine((url) => !url.startsWith("https:") || /\.(tgz|tar\.gz)$/.test(url), {
      error:
        "write the URL of the chart's .tgz, not of its repository. The repository's index.yaml lists it under `urls`.",
    })
    .optional()
    .describe("Where its publisher offers the chart, for the bundle."),
  namespace: is.shortName.optional().describe("Made if missing, and never deleted. Default: `name`."),
  podSecurity: is
    .oneOf("privileged", "baseline", "restricted")
    .optional()
    .describe("The Pod Security level to enforce in the namespace."),
  after: is
    .list(is.text("[A-Za-z0-9][-A-Za-z0-9]*", "write a layer's key, `storage` or another add-on's name."))
    .default([])
    .describe("What must work first: layers by their keys, `storage`, and other add-ons."),
  images: is
    .list(image)
    .default([])
    .describe("Images that neither its rendered chart nor its manifests show, such as an operator's."),
  nodes: is.list(is.nodeName).default([]).describe("The nodes whose architectures the images need. With none, all."),
  wait: is.flag.default(true).describe("Whether `up` waits for the release's workloads."),
  values: is.overrides.describe("Helm values. Any of them may be a secret."),
  manifests: is
    .list(manifest)
    .default([])
    .describe("Kubernetes objects, applied after the chart. Their fields may be secrets."),
});

export type AddonSettings = z.output<typeof addon>;
