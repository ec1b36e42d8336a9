import { changedFields } from "../../../config/changes/edits";
import { CONTROL_PLANE_ROLE } from "../../../config/placement";
import { formatPath } from "../../../config/problems";
import type { Site } from "../../../config/site";
import { API_PORT, listedNodes } from "../../../config/topology";
import { isMapping, valueAt } from "../../../lib/merge";
import { clusterOf, hostOf, isMember, memberControlPlanes } from "../../plan/members";
import type { Facts } from "../../survey/facts";
import { addressOf, ofKind } from "../live-objects";
import type { ClusterSetup } from "../setup";
import { type Clauses, mismatch, type Obstacle, obstacles } from "./clauses";

/** Those of kubeadm's settings that a stack file can hold, or that kubeadm fills in, with their usual values. */
const EXPRESSIBLE =
  /^(apiVersion|kind|apiServer|controllerManager|scheduler|networking|proxy|clusterName|kubernetesVersion|controlPlaneEndpoint|(caC|c)ertificateValidityPeriod)$/;
const USUAL = {
  certificatesDir: "/etc/kubernetes/pki",
  encryptionAlgorithm: "RSA-2048",
  etcd: { local: { dataDir: "/var/lib/etcd" } },
  imageRepository: "registry.k8s.io",
};

export function ofKubeadm({ cluster }: Site, { kubeadm }: ClusterSetup): Clauses {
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

export function ofMembers(site: Site, facts: Facts, setup: ClusterSetup): Obstacle[] {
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

export function ofKeys(facts: Facts): Clauses {
  const setups = memberControlPlanes(facts).flatMap((host) => host.setup ?? []);
  const keys = new Set(setups.flatMap((setup) => setup.keys ?? []));
  return [keys.size > 1 && "the control planes do not hold the same keys for Secrets"];
}
