import { valueAt } from "../../../../lib/merge";
import { switchAt } from "../../../chart-settings";
import { CA_SECRET } from "../../../issuer";
import { layersOn } from "../../../layer-settings";
import type { Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { enforce, is, notOff, notOn, oneOf } from "../guard";
import { placeGuards } from "./place";

const ROOT = ["certManager", "values"];

export function* certManagerOverrides(stack: Draft): Iterable<Problem> {
  const on = layersOn(stack);
  yield* enforce(
    stack,
    ["networkOperator", "values", "operator", "admissionController"],
    [
      {
        key: "enabled",
        applies:
          on.networkOperator &&
          !on.certManager &&
          switchAt(stack.networkOperator?.values, "operator.admissionController.useCertManager") !== false,
        allows: notOn,
        why: "its certificate comes from cert-manager, and certManager.enabled is false. Turn that on, or remove this.",
      },
    ],
  );
  if (!on.certManager) return;
  const noCrds = "the controller does not start without the Gateway API's CRDs. Remove it, or turn gatewayApi on.";
  yield* enforce(stack, ROOT, [
    {
      key: "crds.enabled",
      applies: !switchAt(valueAt(stack, ROOT), "installCRDs"),
      allows: is(true),
      why: "nothing else installs cert-manager's CRDs. Remove it.",
    },
    ...["config.gatewayAPI.enabled", "config.enableGatewayAPI"].map((key) => ({
      key,
      applies: !on.gatewayApi,
      allows: notOn,
      why: noCrds,
    })),
    {
      key: "extraArgs",
      applies: !on.gatewayApi,
      allows: (value) => !/"--enable-gateway-api(=true)?"/.test(JSON.stringify(value)),
      why: noCrds,
    },
    ...["gatewayAPI.enabled", "gatewayAPI.enableListenerSet", "featureGates.ListenerSets"].map((key) => ({
      key: `config.${key}`,
      applies: on.gateway && stack.gateway?.listenerSets === true,
      allows: is(true),
      why: "no ListenerSet would get its certificate. Remove it, or turn gateway.listenerSets off.",
    })),
    ...["clusterResourceNamespace", "config.clusterResourceNamespace"].map((key) => ({
      key,
      allows: oneOf(CA_SECRET.namespace, "", null),
      why: `the cluster's issuer has its key in ${CA_SECRET.namespace}, and would not find it. Remove it.`,
    })),
    { key: "enabled", allows: notOff, why: "the chart ignores it. Set certManager.enabled to false." },
    ...placeGuards("certManager", ["nameOverride", "fullnameOverride"], ["namespace"]),
  ]);
}
