import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, reportReady, requiredEnv, start } from "../host/program";
import { Client } from "../kube/client";
import { Controller } from "../kube/controller";
import { CONFIG_MAP, CRD, DAEMON_SET, DEPLOYMENT, NAMESPACE, NODE } from "../kube/kinds";
import { LATE_MS, lateCrd } from "../kube/late-crd";
import { Manifest, find, ownedBy } from "../kube/objects";
import { isRolledOut } from "../kube/operands";
import { ATTACHMENT, IP_POOL, MACVLAN_NETWORK, allocationsOf, attachmentOf } from "./networks";
import { NIC_CLUSTER_POLICY, NicClusterPolicy, STATE_LABEL, State, states } from "./operands";

const POLICY_NAME = "nic-cluster-policy";

function policyReconciler(controller: Controller, namespace: string): () => Promise<void> {
  const { client } = controller;
  const policies = controller.watch(NIC_CLUSTER_POLICY);
  const own = { namespace, labelSelector: STATE_LABEL };
  const daemonSets = controller.watch(DAEMON_SET, own);
  const deployments = controller.watch(DEPLOYMENT, own);
  const configMaps = controller.watch(CONFIG_MAP, own);
  const crds = controller.watch(CRD, { labelSelector: STATE_LABEL });

  const stateOf = (state: State): string => {
    const rolledOut = [
      ...state.daemonSets.map(({ metadata }) => find(daemonSets.items, namespace, metadata.name)),
      ...(state.deployments ?? []).map(({ metadata }) => find(deployments.items, namespace, metadata.name)),
    ].map(isRolledOut);
    if (rolledOut.length === 0) return "ignore";
    return rolledOut.every(Boolean) ? "ready" : "notReady";
  };

  const converge = async (policy: NicClusterPolicy): Promise<object> => {
    const all = states(policy, namespace);
    const { metadata, spec } = lateCrd(IP_POOL);
    const ownership = {
      labels: { [STATE_LABEL]: "state-nv-ipam-cni" },
      ownerReferences: ownedBy(NIC_CLUSTER_POLICY, policy),
    };
    const wantedCrds = policy.spec?.nvIpam ? [{ metadata: { ...metadata, ...ownership }, spec }] : [];
    if (wantedCrds.length > crds.items.length) await sleep(LATE_MS);
    const changes = await Promise.all([
      controller.sync(crds, wantedCrds),
      controller.sync(
        configMaps,
        all.flatMap((state) => state.configMaps ?? []),
      ),
      controller.sync(
        daemonSets,
        all.flatMap((state) => state.daemonSets),
      ),
      controller.sync(
        deployments,
        all.flatMap((state) => state.deployments ?? []),
      ),
    ]);
    const appliedStates = all.map((state) => ({ name: state.name, state: stateOf(state) }));
    const ready = !changes.includes(true) && appliedStates.every(({ state }) => state !== "notReady");
    return { state: ready ? "ready" : "notReady", reason: "", appliedStates };
  };

  return async () => {
    // The operands of a deleted policy are left to the garbage collector.
    for (const policy of policies.items.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      const setStatus = (status: object): Promise<void> => client.setStatus(NIC_CLUSTER_POLICY, policy, status);
      if (policy.metadata.name !== POLICY_NAME) {
        await setStatus({ state: "ignore", reason: `Only the instance named ${POLICY_NAME} is supported` });
        continue;
      }
      await converge(policy).then(setStatus, async (error: unknown) => {
        await setStatus({ state: "error", reason: messageOf(error) });
        throw error;
      });
    }
  };
}

function networkReconciler(controller: Controller, namespace: string): () => Promise<void> {
  const { client } = controller;
  const networks = controller.watch(MACVLAN_NETWORK);
  const attachments = controller.watch(ATTACHMENT, { labelSelector: STATE_LABEL });
  const namespaces = controller.watch(NAMESPACE);
  const pools = controller.watch(IP_POOL, { namespace });
  const nodes = controller.watch(NODE);
  return async () => {
    const wanted: Manifest[] = [];
    const statuses = networks.items.map((network) => {
      try {
        const attachment = attachmentOf(network);
        const { namespace: target = "", name } = attachment.metadata;
        if (!find(namespaces.items, undefined, target)) throw new Error(`namespaces "${target}" not found`);
        wanted.push(attachment);
        const macvlanNetworkAttachmentDef = `k8s.cni.cncf.io/v1/namespaces/${target}/NetworkAttachmentDefinition/${name}`;
        return { network, status: { state: "ready", reason: "", macvlanNetworkAttachmentDef } };
      } catch (error) {
        return { network, status: { state: "error", reason: messageOf(error) } };
      }
    });
    await controller.sync(attachments, wanted);
    for (const { network, status } of statuses) await client.setStatus(MACVLAN_NETWORK, network, status);
    for (const pool of pools.items)
      await client.setStatus(IP_POOL, pool, { allocations: allocationsOf(pool, nodes.items) });
  };
}

start(async () => {
  const namespace = requiredEnv("POD_NAMESPACE");
  const controller = new Controller(Client.inCluster());
  const reconcilers = [policyReconciler(controller, namespace), networkReconciler(controller, namespace)];
  reportReady();
  await controller.run(async () => {
    await Promise.all(reconcilers.map((reconcile) => reconcile()));
  });
});
