import { ciliumValues } from "../../../charts-values";
import { changedFields, describeEdit, type Edit } from "../../../config/changes/edits";
import { cutsPodNetwork } from "../../../config/changes/fields";
import { CA_ISSUER } from "../../../config/issuer";
import { CHART_KEYS, LAYERS, RELEASES, uses } from "../../../config/layers";
import { pluginRdmaNodes } from "../../../config/placement";
import type { Secrets } from "../../../config/secrets";
import type { Site } from "../../../config/site";
import { rangeOf } from "../../../lib/ipv4";
import { valueAt } from "../../../lib/merge";
import { fingerprintOf, parseCertificate } from "../../../lib/pem";
import { GATEWAY } from "../../../manifests/gateway";
import { RDMA_PLUGIN_IMAGE } from "../../../manifests/mellanox";
import { releaseId } from "../../plan/effects/releases";
import { clusterOf } from "../../plan/members";
import type { Facts } from "../../survey/facts";
import { APPLIED_LABEL } from "../../survey/objects";
import { liveObject, namesInUse, ofKind, poolsWithin, runsImage } from "../live-objects";
import type { ClusterSetup } from "../setup";
import type { Clauses } from "./clauses";

export function ofReleases(site: Site, { releases }: ClusterSetup): Clauses {
  return CHART_KEYS.flatMap((key) =>
    releases
      .filter(({ chart }) => chart === LAYERS[key].name)
      .map((live) =>
        uses(site, key)
          ? releaseId(live) !== releaseId(RELEASES[key]) &&
            `${live.chart} is the release ${releaseId(live)}, and gpuplane takes over only ${releaseId(RELEASES[key])}`
          : key === "hami" &&
            site.gpu.enabled &&
            "HAMi shares the cards; set gpu.mode to hami, and switch in a later run",
      ),
  );
}

/** A null in the values stands for none, and a chart reads a number or a switch as its text. */
function differs({ from, to }: Edit): boolean {
  const text = (value: unknown): string => JSON.stringify(value ?? null).replaceAll('"', "");
  return text(from) !== text(to);
}

export function ofPodNetwork(site: Site, setup: ClusterSetup): Clauses {
  const cilium = setup.releases.find(({ chart }) => chart === LAYERS.cilium.name);
  if (!cilium) return ["its pod network is not a Helm release of Cilium"];
  if (!site.cilium.enabled) return [];
  return [
    ofKind(setup, "DaemonSet").some(({ metadata }) => metadata.name === "kube-proxy") &&
      "it runs kube-proxy, whose work gpuplane gives to Cilium",
    ...changedFields(cilium.values, ciliumValues(site))
      .filter((edit) => cutsPodNetwork(edit.path) && differs(edit))
      .map((edit) => describeEdit({ ...edit, path: ["cilium", "values", ...edit.path] }))
      .map((edit) => `${edit} may cut the pod network; keep the old value until a later run`),
  ];
}

export function ofPools(site: Site, setup: ClusterSetup): Clauses {
  const { loadBalancer, gateway } = site;
  const ranges = [loadBalancer && rangeOf(loadBalancer.start, loadBalancer.stop), gateway && rangeOf(gateway.address)];
  const takenOver = Object.values(namesInUse(site, setup));
  return [...new Set(ranges.flatMap((range) => (range ? poolsWithin(setup, range) : [])))]
    .filter(({ metadata }) => !takenOver.includes(metadata.name) && !metadata.labels?.[APPLIED_LABEL])
    .map(({ metadata }) => `the pool ${metadata.name} overlaps the stack file's addresses; leave those out`);
}

export function ofRdma(site: Site, setup: ClusterSetup): Clauses {
  return (pluginRdmaNodes(site).length > 0 ? ofKind(setup, "DaemonSet") : [])
    .filter((each) => runsImage(each, RDMA_PLUGIN_IMAGE))
    .filter(({ metadata }) => !metadata.labels?.[APPLIED_LABEL] && !valueAt(metadata, ["ownerReferences"]))
    .map(
      ({ metadata: { namespace, name } }) =>
        `the DaemonSet ${namespace}/${name} offers RDMA devices already; delete it, or set rdma.enabled to false`,
    );
}

export function ofRoot(site: Site, facts: Facts, setup: ClusterSetup, secrets: Secrets): Clauses {
  if (!site.certManager.enabled || clusterOf(facts)?.caSecret?.ours) return [];
  const signer = parseCertificate(setup.signer);
  const [hasIssuer, hasGateway] = [
    liveObject(setup, "ClusterIssuer", { name: CA_ISSUER }),
    site.gateway && liveObject(setup, "Gateway", GATEWAY),
  ];
  const supplied = parseCertificate(secrets.rootCaCertificate);
  const supply = "supply the root that clients trust, as the secret rootCaCertificate with a key to sign with";
  if (!signer) {
    return [
      hasIssuer
        ? `the ClusterIssuer ${CA_ISSUER} signs with no CA of its own`
        : hasGateway && !supplied && `no ClusterIssuer ${CA_ISSUER} signs the Gateway's certificate; ${supply}`,
    ];
  }
  if (!supplied) {
    return [
      !signer.verify(signer.publicKey) && `${CA_ISSUER} signs with an intermediate; ${supply}`,
      site.certManager.root.current !== 1 && "certManager.root.current is not 1, which is the cluster's own root",
    ];
  }
  const isSame = fingerprintOf(setup.signer) === fingerprintOf(secrets.rootCaCertificate);
  const chain = [supplied, parseCertificate(secrets.intermediateCaCertificate)];
  const chains =
    isSame || chain.some((issuer) => issuer && (signer.verify(issuer.publicKey) || signer.raw.equals(issuer.raw)));
  return [!chains && `rootCaCertificate is not the root of ${CA_ISSUER}; remove that secret, or ${supply}`];
}
