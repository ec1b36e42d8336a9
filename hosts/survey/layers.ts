// What the layers' decisions need to know of the cluster and of the stack's state.
import { NFS_DRIVER } from "../../config/apps/names";
import { CA_ISSUER, CA_SECRET, ROOTS_ANNOTATION, rootGenerationOf } from "../../config/issuer";
import { valueAt } from "../../config/merge";
import { RELEASES } from "../../config/namespaces";
import type { Lines } from "./lines";

interface Shared {
  /** The deployed charts' versions, by `namespace/release`. */
  readonly chartVersions?: Readonly<Partial<Record<string, string>>>;
  /** The fingerprints in the trust bundle; the root that signs comes first. */
  readonly trustedRoots?: readonly string[];
}

export interface LayerFacts extends Shared {
  readonly gatewayApiVersion?: string;
  /** Whether the DaemonSet of NVIDIA's device plugin exists. */
  readonly hasNvidiaPlugin: boolean;
  /** The Secrets that our issuer has filled, as `namespace/name`, with the PEM of the root that each chains to. */
  readonly issued?: readonly { readonly secret: string; readonly root: string }[];
  /** The NFS volumes whose deletion would take the folder `<namespace>/<claim>`. */
  readonly volumesDeletedByName?: readonly string[];
}

export interface LayerMemory extends Shared {
  /** The PEM of each root that the stack has made, by generation. */
  readonly madeRoots?: Readonly<Partial<Record<number, string>>>;
  /** The node that each sweep would run on, by the step's name. */
  readonly sweepers?: Readonly<Partial<Record<string, string>>>;
  readonly l2Interfaces?: readonly string[];
  readonly ciliumValues?: unknown;
  /** The pods' specs, by their StatefulSet's name. */
  readonly workspacePods?: Readonly<Record<string, unknown>>;
}

function fingerprints(annotation: string | undefined): string[] | undefined {
  return annotation ? annotation.split(",") : undefined;
}

/** csi-driver-nfs names a volume `server#share#folder#uuid#onDelete`. */
function volumesDeletedByName(table: string): string[] {
  return table.split("\n").flatMap((line) => {
    const [name = "", policy, driver, claim, handle = ""] = line.split("|");
    return policy === "Delete" && driver === NFS_DRIVER && handle.split("#")[2] === claim ? [name] : [];
  });
}

export function parseLayerFacts(lines: Lines): LayerFacts {
  const secrets = lines
    .answer("issued")
    .split("\n")
    .map((line) => line.split("|"));
  return {
    chartVersions: Object.fromEntries(lines.all("chart").map(([release = "", version]) => [release, version])),
    gatewayApiVersion: lines.answer("gatewayApi") || undefined,
    hasNvidiaPlugin: lines.answer("nvidiaPlugin") !== "",
    volumesDeletedByName: volumesDeletedByName(lines.answer("volumes")),
    trustedRoots: fingerprints(lines.answer("roots")),
    issued: secrets
      .filter(([, issuer]) => issuer === CA_ISSUER)
      .map(([secret = "", , root = ""]) => ({ secret, root: Buffer.from(root, "base64").toString() })),
  };
}

interface Remembered {
  readonly type: string;
  readonly name: string;
  readonly run?: { readonly node: string };
  readonly inputs?: unknown;
  readonly outputs?: unknown;
}

export function layerMemory(resources: readonly Remembered[]): LayerMemory {
  const ofKind = (kind: string): Remembered[] => resources.filter(({ type }) => type.endsWith(`:${kind}`));
  const text = (resource: Remembered | undefined, ...path: string[]): string | undefined => {
    const value = valueAt(resource, path);
    return typeof value === "string" ? value : undefined;
  };
  const caSecret = ofKind("Secret").find(({ name }) => name === CA_SECRET.name);
  const interfaces = valueAt(ofKind("CiliumL2AnnouncementPolicy")[0], ["inputs", "spec", "interfaces"]);
  return {
    chartVersions: Object.fromEntries(
      ofKind("Release").map((each) => [
        `${text(each, "inputs", "namespace")}/${text(each, "inputs", "name")}`,
        text(each, "outputs", "version"),
      ]),
    ),
    trustedRoots: fingerprints(text(caSecret, "inputs", "metadata", "annotations", ROOTS_ANNOTATION)),
    madeRoots: Object.fromEntries(
      ofKind("SelfSignedCert").flatMap((each) => {
        const generation = rootGenerationOf(each.name);
        return generation ? [[generation, text(each, "outputs", "certPem")]] : [];
      }),
    ),
    sweepers: Object.fromEntries(
      ofKind("Command")
        .filter(({ name }) => name.endsWith("-sweep"))
        .map(({ name, run }) => [name, run?.node]),
    ),
    ciliumValues: valueAt(
      ofKind("Release").find(({ name }) => name === RELEASES.cilium.name),
      ["inputs", "values"],
    ),
    workspacePods: Object.fromEntries(
      ofKind("StatefulSet").map((each) => [
        String(text(each, "inputs", "metadata", "name")),
        valueAt(each, ["inputs", "spec", "template", "spec"]),
      ]),
    ),
    l2Interfaces: Array.isArray(interfaces) ? interfaces.map(String) : undefined,
  };
}
