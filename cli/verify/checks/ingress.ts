import pLimit from "p-limit";
import { ownsHostname } from "../../../config/apps/ownership";
import type { GatewaySettings, Site } from "../../../config/site";
import { few } from "../../../lib/lists";
import type { WebReply, WebRequest } from "../../diagnosis/access/web";
import {
  addressOf,
  conditionOf,
  explanation,
  type Route,
  routeTrouble,
  type Service,
} from "../../diagnosis/observe/objects";
import { type Check, type Context, failed, type Outcome, passed, skipped } from "../check";
import { webRoute, webService } from "../manifests";
import { seen, someWebServers, WEB_SERVICE } from "../pods";

/** Below the MaxStartups of a bastion. */
const REQUESTS_AT_ONCE = 8;
const TRIES_FOR_EACH = 4;

export function judgeReply(reply: WebReply, { address, host, path, root }: WebRequest, page: string): Outcome {
  const url = `${root ? "https" : "http"}://${host}${path}`;
  if ("status" in reply) {
    if (reply.status === 200 && reply.body.trim() === page) return passed(`${url} answers`);
    const remedy = `Check that no other machine uses ${address}, and that the node which announces it reaches pods.`;
    return failed(`${url} answers ${reply.status}, and not with the test pod's page`, remedy);
  }
  if (reply.failed === "tls" && /cert|issuer|altname/i.test(reply.reason)) {
    const remedy =
      "Delete the Secret gateway-system/apps-wildcard-tls, so that it is issued again, and run `pulumi up --refresh`.";
    return failed(`the certificate of ${url} is not trusted under our root: ${reply.reason}`, remedy);
  }
  return failed(
    `${url} does not answer${host === address ? "" : ` at ${address}`}: ${reply.reason}`,
    "`kubectl -n kube-system get leases` shows which node announces it. Check that the switch passes its ARP, and that this machine has a route to it. After a switch outage, restart Cilium's agent on that node.",
  );
}

/** Balancers pick at random, and one good answer would hide a node whose backends cannot be reached. */
async function fetchPage(context: Context, request: WebRequest): Promise<Outcome> {
  const { testbed, get } = context;
  const outcome = await testbed.until(
    async () => judgeReply(await get(request), request, testbed.run),
    ({ status }) => status === "passed",
  );
  if (outcome.status !== "passed") return outcome;
  const pods = await someWebServers(context);
  const silent = new Map(pods.map(({ pod, node }) => [pod, node]));
  const askWho = async (): Promise<void> => {
    const reply = silent.size > 0 ? await get({ ...request, path: `${request.path}pod` }) : undefined;
    if (reply && "status" in reply) silent.delete(reply.body.trim());
  };
  const inTurn = pLimit(REQUESTS_AT_ONCE);
  await testbed.until(
    () => Promise.all(Array.from({ length: TRIES_FOR_EACH * pods.length }, () => inTurn(askWho))),
    () => silent.size === 0,
  );
  if (silent.size === 0) return outcome;
  const nodes = [...silent.values()];
  return failed(
    `${outcome.detail}, but never from the backend on ${few(nodes)}`,
    "`kubectl -n kube-system get leases` shows which node announces the address. Restart Cilium's agent and Envoy there.",
    nodes,
  );
}

async function loadBalancer(context: Context): Promise<Outcome> {
  const { testbed } = context;
  await someWebServers(context);
  await testbed.create(webService(testbed.run, "balanced", "LoadBalancer"));
  const service = await testbed.until(
    async () => seen<Service>(await testbed.look(), "Service", "balanced"),
    (each) => addressOf(each) !== undefined,
  );
  const address = addressOf(service);
  if (address) return fetchPage(context, { address, port: 80, host: address, path: "/" });
  const why = explanation(conditionOf(service, "cilium.io/IPAMRequestSatisfied"));
  return failed(
    `a LoadBalancer Service gets no address: ${why}`,
    "Widen `loadBalancer`, or free one of its addresses.",
  );
}

async function gatewayRoute(
  context: Context,
  { address, domain }: GatewaySettings,
  by: "host" | "path",
): Promise<Outcome> {
  const { testbed } = context;
  await someWebServers(context);
  const root = await testbed.once("root", context.root);
  if (!root) return skipped("neither the stack nor the cluster has a root certificate to trust");
  const hostname = by === "host" ? `${testbed.run}.${domain}` : undefined;
  if (hostname && !ownsHostname(context.snapshot.site, testbed.run, hostname))
    return skipped(`gateway.owners gives every name under ${domain} away, the test's too`);
  await testbed.create(webRoute(testbed.run, by, WEB_SERVICE, hostname));
  const trouble = await testbed.until(
    async () => routeTrouble(seen<Route>(await testbed.look(), "HTTPRoute", by)),
    (each) => each === undefined,
  );
  if (trouble)
    return failed(`the route is not accepted: ${trouble}`, "Read `kubectl -n gateway-system describe gateway`.");
  const target = hostname ? { host: hostname, path: "/" } : { host: address, path: `/${testbed.run}/` };
  const outcome = await fetchPage(context, { address, port: 443, root: root.pem, ...target });
  return outcome.status === "passed" ? passed(`${outcome.detail}, trusted under ${root.source}`) : outcome;
}

export function ingressChecks({ loadBalancer: pool, gateway }: Site): Check[] {
  const reach = ["announcements", "cilium-operator", "cilium"] as const;
  const suspects = ["gateway", "gateway-class", "gateway-api", "certificate", "gateway-pool", ...reach] as const;
  return [
    ...(pool ? [{ id: "load-balancer", suspects: ["address-pools", ...reach], run: loadBalancer } as const] : []),
    ...(["host", "path"] as const).flatMap((by): Check[] =>
      gateway ? [{ id: `gateway-${by}`, suspects, run: (context) => gatewayRoute(context, gateway, by) }] : [],
    ),
  ];
}
