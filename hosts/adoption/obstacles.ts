// What keeps a cluster from being taken over as it runs. Each is a clause that names its way out, where there is one.
import { valid } from "semver";
import { ciliumValues } from "../../charts-values";
import { changedFields } from "../../config/changes/edits";
import { cutsPodNetwork } from "../../config/changes/fields";
import { CA_ISSUER } from "../../config/issuer";
import { CHART_KEYS, LAYERS, RELEASES, uses } from "../../config/layers";
import { CONTROL_PLANE_ROLE, pluginRdmaNodes } from "../../config/placement";
import { formatPath, show } from "../../config/problems";
import type { Secrets } from "../../config/secrets";
import type { Site } from "../../config/site";
import { API_PORT, isControlPlane, listedNodes } from "../../config/topology";
import { descend, isMapping, valueAt } from "../../lib/merge";
import { fingerprintOf, parseCertificate } from "../../lib/pem";
import { GATEWAY } from "../../manifests/gateway";
import { RDMA_PLUGIN_IMAGE } from "../../manifests/mellanox";
import { kubeletConfiguration } from "../files/kubelet";
import { releaseId } from "../plan/effects/releases";
import { clusterOf, hostOf, isMember, memberControlPlanes } from "../plan/members";
import type { Facts, HostFacts } from "../survey/facts";
import { argumentsOf, imageTag, kubeVipSettings, ownKubeletFields } from "./host-settings";
import { addressOf, liveObject, namesInUse, ofKind, poolsWithin, rangeOf, runsImage } from "./live-objects";
import type { ClusterSetup, HostSetup } from "./setup";

export interface Obstacle {
  readonly node?: string;
  readonly text: string;
}

type Clauses = readonly (string | false | undefined)[];

function obstacles(clauses: Clauses, node?: string): Obstacle[] {
  return clauses.flatMap((text) => (text ? [{ node, text }] : []));
}

function mismatch(key: string, wanted: unknown, live: unknown): string | false {
  return wanted !== live && `${key} is ${String(wanted)}, but the cluster has ${show(live) ?? "none"}`;
}

/** Those of kubeadm's settings that a stack file can hold, or that kubeadm fills in, with their usual values. */
const EXPRESSIBLE =
  /^(apiVersion|kind|apiServer|controllerManager|scheduler|networking|proxy|clusterName|kubernetesVersion|controlPlaneEndpoint|(caC|c)ertificateValidityPeriod)$/;
const USUAL = {
  certificatesDir: "/etc/kubernetes/pki",
  encryptionAlgorithm: "RSA-2048",
  etcd: { local: { dataDir: "/var/lib/etcd" } },
  imageRepository: "registry.k8s.io",
};

function ofKubeadm({ cluster }: Site, { kubeadm }: ClusterSetup): Clauses {
  if (!isMapping(kubeadm)) return ["the cluster has no ConfigMap kubeadm-config, so kubeadm did not build it"];
  const at = (...path: string[]): unknown => valueAt(kubeadm, path);
  const endpoint = String(at("controlPlaneEndpoint")).replace(`:${API_PORT}`, "");
  const others = changedFields(USUAL, kubeadm).filter(
    ({ path, to }) => to !== undefined && !EXPRESSIBLE.test(String(path[0])) && path[1] !== "external",
  );
  return [
    at("etcd", "external") !== undefined && "its etcd is external, and gpuplane runs only one on the control planes",
    endpoint !== cluster.apiName &&
      mismatch("cluster.apiAddress", cluster.apiAddress, at("controlPlaneEndpoint") && endpoint),
    mismatch("cluster.podCidr", cluster.podCidr, at("networking", "podSubnet")),
    mismatch("cluster.serviceCidr", cluster.serviceCidr, at("networking", "serviceSubnet")),
    mismatch("cluster.dnsDomain", cluster.dnsDomain, at("networking", "dnsDomain")),
    ...others.map(({ path }) => `kubeadm-config sets ${formatPath(path)}, which no key of the stack file can keep`),
  ];
}

function ofMembers(site: Site, facts: Facts, setup: ClusterSetup): Obstacle[] {
  const nodes = new Map(ofKind(setup, "Node").map((node) => [node.metadata.name, node]));
  const listed = listedNodes(site);
  const strangers = [
    ...[...nodes.keys()].filter((name) => !listed.some((node) => node.name === name)).map((name) => `the Node ${name}`),
    ...(clusterOf(facts)?.etcd ?? [])
      .filter(
        ({ address }) =>
          ![...listed.map((node) => node.address), ...[...nodes.values()].map(addressOf)].includes(address),
      )
      .map(({ address }) => `the etcd member at ${address}`),
  ];
  const unhealthy = clusterOf(facts)?.etcd.filter(({ healthy }) => !healthy) ?? [];
  return [
    ...obstacles(strangers.map((each) => `the stack file lacks ${each}; add it`)),
    ...obstacles(unhealthy.map(({ address }) => `etcd is not healthy at ${address}; bring it back first`)),
    ...listed.flatMap((node) => {
      const [live, host] = [nodes.get(node.name), hostOf(facts, node.name)];
      if (node.state !== "present")
        return obstacles([`its state is ${node.state}; make it present, or take it out by hand first`], node.name);
      if (!live || (host && !isMember(facts, host)))
        return obstacles(["it is no member of the cluster; list it in a later run"], node.name);
      const role = CONTROL_PLANE_ROLE in (live.metadata.labels ?? {}) ? "control-plane" : "worker";
      const runtime = String(valueAt(live, ["status", "nodeInfo", "containerRuntimeVersion"]));
      return obstacles(
        [
          mismatch("nodes[].address", node.address, addressOf(live)),
          mismatch("nodes[].role", node.role, role),
          !runtime.startsWith("containerd:") && `its runtime is ${runtime}, and gpuplane runs only containerd`,
        ],
        node.name,
      );
    }),
  ];
}

/** Our unit has these too, or they count only when a Node is made. */
const KEPT_FLAGS =
  /^(bootstrap-kubeconfig|kubeconfig|config|hostname-override|node-ip|node-labels|register-with-taints|v)$/;

function ofKubelet(site: Site, { node, records }: HostFacts, setup: HostSetup): Clauses {
  if (records.kubelet) return [];
  const wanted = kubeletConfiguration(site, node);
  const fieldOf = (flag: string): string => flag.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  const fields = Object.keys(wanted).map((field) => field.toLowerCase());
  const flags = Object.entries(setup.kubeletFlags).filter(
    ([flag]) => !KEPT_FLAGS.test(flag) && !fields.includes(fieldOf(flag).toLowerCase()),
  );
  return [
    // The next upgrade would write that file anew, and unannounced.
    ...ownKubeletFields(setup)
      .filter(({ path }) => valueAt(wanted, path) === undefined)
      .map(({ path, to }) => `its kubelet has ${formatPath(path)}: ${JSON.stringify(to)}; set that under \`kubelet\``),
    ...flags.map(
      ([flag, value]) => `its kubelet runs with --${flag}=${value}; set its field under \`kubelet\`, if it has one`,
    ),
  ];
}

function ofPrograms({ versions }: Site, host: HostFacts, setup: HostSetup): Clauses {
  const running = [
    ...(["kubernetes", "containerd", "runc"] as const).map((key) => [key, setup.versions[key]] as const),
    ...host.componentVersions.map((version) => ["kubernetes", version] as const),
  ];
  return [
    ...new Set(
      running
        .filter(([key, version]) => valid(version) !== valid(versions[key]))
        .map(
          ([key, version]) =>
            `versions.${key} is ${versions[key]}, but it runs ${version ?? "none"}; upgrade in a later run`,
        ),
    ),
  ];
}

function ofControlPlane({ cluster }: Site, host: HostFacts, setup: HostSetup): Clauses {
  const vip = kubeVipSettings(setup);
  const differs = (name: string, usual: string): string | false =>
    (vip[name] ?? usual) !== usual && `its kube-vip has ${name}=${vip[name]}, and ours would not`;
  const issuer = argumentsOf(setup, "kube-apiserver")["service-account-issuer"];
  return [
    !host.cluster && "its API server is not ready; bring it back first",
    setup.hasExternalCa && "it lacks /etc/kubernetes/pki/ca.key, without which no certificate can be renewed",
    setup.usesKms && "a KMS encrypts its Secrets",
    issuer !== `https://kubernetes.default.svc.${cluster.dnsDomain}` &&
      issuer !== cluster.apiServerArgs["service-account-issuer"] &&
      `the pods' tokens are issued by ${issuer}; set service-account-issuer in cluster.apiServerArgs`,
    // In the middle of a hand-over, our own step has moved it aside.
    ...(imageTag(setup.pods["kube-vip"]) || host.records.adoption
      ? [differs("vip_leasename", "plndr-cp-lock"), differs("svc_enable", "false"), differs("bgp_enable", "false")]
      : ["it has no /etc/kubernetes/manifests/kube-vip.yaml, so something else holds the API's address"]),
  ];
}

function ofKeys(facts: Facts): Clauses {
  const setups = memberControlPlanes(facts).flatMap((host) => host.setup ?? []);
  const keys = new Set(setups.flatMap((setup) => setup.keys ?? []));
  return [keys.size > 1 && "the control planes do not hold the same keys for Secrets"];
}

function ofReleases(site: Site, { releases }: ClusterSetup): Clauses {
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

function ofNetwork(site: Site, facts: Facts, setup: ClusterSetup): Clauses {
  const cilium = setup.releases.find(({ chart }) => chart === LAYERS.cilium.name);
  if (!cilium) return ["its pod network is not a Helm release of Cilium"];
  if (!site.cilium.enabled) return [];
  const daemonSets = ofKind(setup, "DaemonSet");
  const isUnset = (value: unknown): boolean => [...descend(value)].every(([, each]) => each == null || isMapping(each));
  const cutting = changedFields(cilium.values, ciliumValues(site)).filter(
    ({ path, from, to }) => cutsPodNetwork(path) && !(isUnset(from) && isUnset(to)) && String(from) !== String(to),
  );
  const names = Object.values(namesInUse(site, setup));
  const ours = [
    site.loadBalancer && rangeOf(site.loadBalancer.start, site.loadBalancer.stop),
    site.gateway && rangeOf(site.gateway.address),
  ];
  const overlapping = ours
    .flatMap((range) => (range ? poolsWithin(setup, range) : []))
    .map(({ metadata }) => metadata.name);
  const otherPlugins = daemonSets.filter(
    (each) =>
      runsImage(each, RDMA_PLUGIN_IMAGE) &&
      !facts.stack?.objects?.[`DaemonSet ${each.metadata.namespace}/${each.metadata.name}`] &&
      !valueAt(each.metadata, ["ownerReferences"]),
  );
  return [
    daemonSets.some(({ metadata }) => metadata.name === "kube-proxy") &&
      "it runs kube-proxy, whose work gpuplane gives to Cilium",
    ...cutting.map(
      ({ path, from, to }) =>
        `Cilium's ${formatPath(path)} would go from ${JSON.stringify(from) ?? "unset"} to ${JSON.stringify(to) ?? "unset"}, which may cut the pod network; keep it in cilium.values`,
    ),
    ...[...new Set(overlapping)]
      .filter((name) => !names.includes(name))
      .map((name) => `the pool ${name} overlaps the stack file's addresses; leave those out`),
    ...(pluginRdmaNodes(site).length > 0 ? otherPlugins : []).map(
      ({ metadata }) =>
        `the DaemonSet ${metadata.namespace}/${metadata.name} offers RDMA devices already; delete it, or set rdma.enabled to false`,
    ),
  ];
}

function ofRoot(site: Site, facts: Facts, setup: ClusterSetup, secrets: Secrets): Clauses {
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

export function obstaclesOf(site: Site, facts: Facts, secrets: Secrets): Obstacle[] {
  const { setup } = facts;
  if (!setup) return obstacles(["no API server is ready; run again when one is"]);
  const ofHosts = facts.hosts.flatMap((host) =>
    host.setup
      ? obstacles(
          [
            ...ofPrograms(site, host, host.setup),
            ...ofKubelet(site, host, host.setup),
            ...(isControlPlane(host.node) ? ofControlPlane(site, host, host.setup) : []),
          ],
          host.node.name,
        )
      : [],
  );
  return [
    ...obstacles([...ofKubeadm(site, setup), ...ofKeys(facts)]),
    ...ofMembers(site, facts, setup),
    ...ofHosts,
    ...obstacles([
      ...ofReleases(site, setup),
      ...ofNetwork(site, facts, setup),
      ...ofRoot(site, facts, setup, secrets),
    ]),
  ];
}
