import { cidrRange, isCidr } from "../../../../lib/ipv4";
import { valueAt } from "../../../../lib/merge";
import { L2_LEASE, routesNatively, switchAt } from "../../../chart-settings";
import { layersOn } from "../../../layer-settings";
import { admits } from "../../../node-selection";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { API_PORT } from "../../../topology";
import { presentNodes } from "../../rule";
import { leaseIsOutOfOrder } from "../formats";
import { enforce, type Guard, is, isEmpty, isNot, notOff, notOn, oneOf } from "../guard";
import { placeGuards } from "./place";

const ROOT = ["cilium", "values"];

function layerGuards(stack: Draft): Guard[] {
  const on = layersOn(stack);
  const controlPlanes = presentNodes(stack).filter((node) => node.role !== "worker").length;
  const unserved = "nothing would serve the Gateway at its address. Remove it, or set gateway.enabled to false.";
  const unassigned = "no Service would get an address from the pool. Remove it, or turn loadBalancer and gateway off.";
  return [
    {
      key: "kubeProxyReplacement",
      allows: (value) => String(value) === "true",
      why: "the cluster has no kube-proxy, so no Service would work. Remove it.",
    },
    {
      key: "ipam.mode",
      allows: is("kubernetes"),
      why: "other modes ignore cluster.podCidr, and may take over the site's own addresses. Remove it.",
    },
    {
      key: "cni.exclusive",
      applies: on.networkOperator,
      allows: is(false),
      why: "Cilium would disable Multus at every start, and new pods would lack their second interface. Remove it.",
    },
    {
      key: "l2announcements.enabled",
      applies: on.l2,
      allows: is(true),
      why: "nothing would announce the addresses. Remove it, or set l2.enabled to false.",
    },
    {
      key: "gatewayAPI.enabled",
      applies: on.gateway,
      allows: is(true),
      why: "nothing would serve the Gateway. Remove it, or set gateway.enabled to false.",
    },
    {
      key: "gatewayAPI.externalTrafficPolicy",
      applies: on.gateway && on.l2,
      allows: isNot("Local"),
      why: "Cilium announces such a Service only from nodes with one of its pods, and a Gateway has none. Remove it.",
    },
    {
      key: "l7Proxy",
      applies: on.gateway,
      allows: isNot(false),
      why: "the Gateway runs in that proxy. Remove it, or set gateway.enabled to false.",
    },
    {
      key: "operator.replicas",
      allows: (value) => Number(value) >= 1 && Number(value) <= controlPlanes,
      why: `each needs a control plane of its own before any worker joins. Write a number from 1 to ${controlPlanes}.`,
    },
    {
      key: "gatewayAPI.gatewayClass.create",
      applies: on.gateway,
      allows: (value) => String(value) !== "false",
      why: unserved,
    },
    { key: "gatewayAPI.hostNetwork.enabled", applies: on.gateway, allows: notOn, why: unserved },
    { key: "enableLBIPAM", applies: on.gateway || on.loadBalancer, allows: notOff, why: unassigned },
    { key: "defaultLBServiceIPAM", applies: on.gateway, allows: oneOf("lbipam", null), why: unassigned },
    ...["agent", "operator.enabled"].map((key) => ({
      key,
      allows: notOff,
      why: "no node would get a pod network. Remove it, or set cilium.enabled to false.",
    })),
    {
      key: "hubble.peerService.clusterDomain",
      allows: (value) => (value ?? "cluster.local") === stack.cluster?.dnsDomain,
      why: "Hubble's relay would look for the agents in a domain that does not exist. Use cluster.dnsDomain.",
    },
    ...["routing-mode", "auto-direct-node-routes", "ipam", "kube-proxy-replacement"].map((option) => ({
      key: ["extraConfig", option],
      allows: is(null),
      why: "the values that depend on this option would not follow it. Set it by the chart's own value.",
    })),
  ];
}

function apiGuards(stack: Draft): Guard[] {
  const { apiAddress, apiName, certificateNames = [] } = stack.cluster ?? {};
  const controlPlanes = presentNodes(stack).filter((node) => node.role !== "worker");
  const ours = [apiAddress, apiName, ...controlPlanes.flatMap(({ name, address }) => [name, address])];
  // Such a name may be the site's own balancer, on any port.
  const balancers = certificateNames.filter((name) => !ours.includes(name) && !/^(127\.|localhost$)/.test(name ?? ""));
  const host = valueAt(stack, [...ROOT, "k8sServiceHost"]);
  const why = "Cilium would look for the API where it does not listen. Remove it: it follows cluster.apiAddress.";
  return [
    { key: "k8sServiceHost", allows: oneOf("auto", ...ours, ...balancers), why },
    {
      key: "k8sServicePort",
      applies: host !== "auto" && !balancers.some((name) => name === host),
      allows: (value) => Number(value) === API_PORT,
      why,
    },
  ];
}

function holdsRange(outer: unknown, inner: string): boolean {
  if (typeof outer !== "string" || !isCidr(outer)) return false;
  return cidrRange(outer).first <= cidrRange(inner).first && cidrRange(inner).last <= cidrRange(outer).last;
}

function routingGuards(stack: Draft): Guard[] {
  const own = valueAt(stack, ROOT);
  const native = routesNatively(own);
  const podCidr = stack.cluster?.podCidr;
  const cni = (key: string): unknown =>
    valueAt(stack.containerd?.config, ["plugins", "io.containerd.cri.v1.runtime", "cni", key]);
  const masquerades = switchAt(own, "enableIPv4Masquerade") !== false && !switchAt(own, "ipMasqAgent.enabled");
  const unread = "containerd would not find Cilium there, so no node would become ready. Remove it.";
  return [
    {
      key: "routingMode",
      allows: oneOf("native", "tunnel", "", null),
      why: "the agent exits. Write native or tunnel.",
    },
    {
      key: "autoDirectNodeRoutes",
      applies: !native,
      allows: notOn,
      why: "the agent exits on this beside a tunnel. Remove it, or remove routingMode.",
    },
    {
      key: "autoDirectNodeRoutes",
      applies: native && presentNodes(stack).length > 1 && !switchAt(own, "bgpControlPlane.enabled"),
      allows: is(true),
      why: "no node would have a route to another's pods. Remove it, or also set routingMode to tunnel.",
    },
    {
      key: "ipv4NativeRoutingCIDR",
      applies: native && masquerades,
      allows: (value) => podCidr === undefined || holdsRange(value, podCidr),
      why: `traffic between pods would be masqueraded. Remove it, or write a range that holds cluster.podCidr, ${podCidr}.`,
    },
    {
      key: "ipam.operator.clusterPoolIPv4PodCIDRList",
      allows: (value) => [value].flat().every(oneOf(podCidr, null)),
      why: "Cilium takes each node's range from Kubernetes, and would ignore it. Use cluster.podCidr.",
    },
    {
      key: "ipv4.enabled",
      allows: notOff,
      why: "the cluster has only IPv4 ranges, so no pod would get an address. Remove it.",
    },
    {
      key: "ipv6.enabled",
      allows: notOn,
      why: "the nodes have no IPv6 range, and the agent would wait for one. Remove it.",
    },
    { key: "cni.confPath", allows: oneOf(null, cni("conf_dir") ?? "/etc/cni/net.d"), why: unread },
    {
      key: "cni.binPath",
      allows: oneOf(null, ...[cni("bin_dirs") ?? cni("bin_dir") ?? "/opt/cni/bin"].flat()),
      why: unread,
    },
  ];
}

function* leaseIsInOrder(stack: Draft): Iterable<Problem> {
  const own = (key: string): unknown => valueAt(stack, [...ROOT, "l2announcements", key]);
  const timings = Object.entries(L2_LEASE).map(([key, ours]) => own(key) ?? ours);
  const key = Object.keys(L2_LEASE).find(own);
  if (!key || !leaseIsOutOfOrder(timings)) return;
  const why = `${Object.keys(L2_LEASE).join(", ")} must fall in that order, and with gpuplane's own they are ${timings.map(String).join(", ")}.`;
  yield problem([...ROOT, "l2announcements", key], own(key), `${why} Set all three.`);
}

function* operatorRunsFirst(stack: Draft): Iterable<Problem> {
  const operator = valueAt(stack, [...ROOT, "operator"]);
  const admitted = operator ? presentNodes(stack).filter((node) => admits(operator, node)) : [];
  if (admitted.length === 0 || admitted.some(({ role }) => role !== "worker")) return;
  const key = valueAt(operator, ["nodeSelector"]) ? "nodeSelector" : "affinity";
  const why = "it admits only workers, and those join only once the operator runs. Let it admit a control plane.";
  yield problem([...ROOT, "operator", key], undefined, why);
}

export function* ciliumOverrides(stack: Draft): Iterable<Problem> {
  if (isEmpty(stack.cilium?.values) || !layersOn(stack).cilium) return;
  const place = placeGuards("cilium", ["name"], ["namespaceOverride"]);
  yield* enforce(stack, ROOT, [...layerGuards(stack), ...apiGuards(stack), ...routingGuards(stack), ...place]);
  yield* leaseIsInOrder(stack);
  yield* operatorRunsFirst(stack);
}
