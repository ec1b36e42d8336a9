import { setTimeout as sleep } from "node:timers/promises";
import { log, reportReady, retry, start } from "../host/program";
import { Client } from "../kube/client";
import { Cache, Controller } from "../kube/controller";
import { missingGatewayCrds } from "../kube/gateway-api";
import { CRD, SERVICE, Service } from "../kube/kinds";
import { LATE_MS, lateCrd } from "../kube/late-crd";
import { conditionsFor } from "../kube/objects";
import { enabled } from "./config";
import { gatewayReconciler } from "./gateway/reconciler";
import { assignAddresses, poolConditions } from "./ipam";
import { L2_POLICY, POOL } from "./kinds";

const HEALTH_PORT = 9234;
const REQUIRED_CRDS = [
  "gatewayclasses",
  "gateways",
  "httproutes",
  "grpcroutes",
  "tlsroutes",
  "referencegrants",
  "backendtlspolicies",
];

function addressReconciler(controller: Controller, services: Cache<Service>): () => Promise<void> {
  const pools = controller.watch(POOL);
  return async () => {
    const known = pools.items;
    const assignments = assignAddresses(services.items, known);
    for (const { service, address, reason } of assignments) {
      await controller.client.setStatus(SERVICE, service, {
        loadBalancer: address ? { ingress: [{ ip: address, ipMode: "VIP" }] } : { ingress: null },
        conditions: [conditionsFor(service, service.status)("cilium.io/IPAMRequestSatisfied", !!address, reason)],
      });
    }
    for (const pool of known) {
      await controller.client.setStatus(POOL, pool, { conditions: poolConditions(pool, known, assignments) });
    }
  };
}

async function servesGatewayApi(client: Client): Promise<boolean> {
  if (!enabled("enable-gateway-api") || !enabled("kube-proxy-replacement")) return false;
  const missing = await retry(() => missingGatewayCrds(client, REQUIRED_CRDS));
  if (missing.length > 0) log(`Gateway API stays off until a restart: no CRD for ${missing.join(", ")}`);
  return missing.length === 0;
}

start(async () => {
  const client = Client.inCluster();
  const withGateways = await servesGatewayApi(client);
  reportReady(HEALTH_PORT, "127.0.0.1");
  await sleep(LATE_MS);
  for (const kind of [POOL, L2_POLICY]) await retry(() => client.apply(CRD, lateCrd(kind)));

  // Replicas need no leader: they reach the same decisions, and a status is written only over the version read.
  const controller = new Controller(client);
  const services = controller.watch(SERVICE);
  const reconcilers = [addressReconciler(controller, services)];
  if (withGateways) reconcilers.push(gatewayReconciler(controller, services));
  await controller.run(async () => {
    await Promise.all(reconcilers.map((reconcile) => reconcile()));
  });
});
