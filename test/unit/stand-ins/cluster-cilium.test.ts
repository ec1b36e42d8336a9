import { AddressInfo, Socket, createServer } from "node:net";
import { connect } from "node:tls";
import { announcements } from "../../../sandbox/stand-ins/cluster/cilium/announcer";
import { attach } from "../../../sandbox/stand-ins/cluster/cilium/gateway/attachment";
import { peekRecord, serverName } from "../../../sandbox/stand-ins/cluster/cilium/gateway/client-hello";
import { decide } from "../../../sandbox/stand-ins/cluster/cilium/gateway/routing";
import { CONTROLLER_NAME, World } from "../../../sandbox/stand-ins/cluster/cilium/gateway/world";
import { assignAddresses, poolConditions } from "../../../sandbox/stand-ins/cluster/cilium/ipam";
import { L2Policy, Pool } from "../../../sandbox/stand-ins/cluster/cilium/kinds";
import { Gateway, HttpRoute } from "../../../sandbox/stand-ins/cluster/kube/gateway-api";
import { Service, secretData } from "../../../sandbox/stand-ins/cluster/kube/kinds";

function balancer(name: string, { holds, asks }: { holds?: string; asks?: string } = {}): Service {
  return {
    metadata: { name, namespace: "apps", annotations: asks ? { "lbipam.cilium.io/ips": asks } : {} },
    spec: { type: "LoadBalancer" },
    status: { loadBalancer: { ingress: holds ? [{ ip: holds }] : [] } },
  };
}

describe("load balancer addresses", () => {
  const general: Pool = {
    metadata: { name: "general" },
    spec: { blocks: [{ start: "192.0.2.201", stop: "192.0.2.202" }] },
  };
  const reserved: Pool = {
    metadata: { name: "reserved" },
    spec: {
      blocks: [{ cidr: "192.0.2.200/32" }],
      serviceSelector: { matchLabels: { "io.kubernetes.service.name": "gw" } },
    },
  };
  const outcome = (...services: Service[]) =>
    assignAddresses(services, [general, reserved]).map(({ address, reason }) => address ?? reason);

  test("keeps what a Service holds, and runs out without touching the reserved pool", () => {
    expect(outcome(balancer("a"), balancer("b", { holds: "192.0.2.201" }), balancer("c"))).toEqual([
      "192.0.2.202",
      "192.0.2.201",
      "out_of_ips",
    ]);
  });

  test("gives a reserved address only to the selected Service, and only on request", () => {
    const asks = "192.0.2.200";
    expect(outcome(balancer("a", { asks }), balancer("gw", { asks }))).toEqual(["pool_selector_mismatch", asks]);
    expect(outcome(balancer("gw"))).toEqual(["192.0.2.201"]);
  });

  test("replaces an address that no pool holds any more", () => {
    expect(outcome(balancer("a", { holds: "192.0.2.99" }))).toEqual(["192.0.2.201"]);
  });

  test("marks the younger of two overlapping pools", () => {
    const younger: Pool = { metadata: { name: "younger" }, spec: { blocks: [{ cidr: "192.0.2.202/31" }] } };
    const conflict = (pool: Pool) =>
      poolConditions(pool, [general, younger], []).find(({ type }) => type === "cilium.io/PoolConflict")?.status;
    expect([conflict(general), conflict(younger)]).toEqual([undefined, "True"]);
  });

  test.each<[L2Policy["spec"], number]>([
    [{ loadBalancerIPs: true, interfaces: ["^eth0$"] }, 1],
    [{ loadBalancerIPs: true, interfaces: ["^eth1$"] }, 0],
    [{ loadBalancerIPs: true, nodeSelector: { matchLabels: { edge: "yes" } } }, 0],
    [{ interfaces: ["^eth0$"] }, 0],
  ])("the policy %j announces %i", (spec, count) => {
    const services = [balancer("a", { holds: "192.0.2.201" })];
    const node = { metadata: { name: "node" }, spec: {} };
    expect(announcements(node, "eth0", services, [{ metadata: { name: "policy" }, spec }])).toHaveLength(count);
  });
});

describe("Gateways", () => {
  const tls = { certificateRefs: [{ name: "tls" }] };
  const parent = { name: "shared", namespace: "edge" };
  const route = (name: string, spec: HttpRoute["spec"], namespace = "apps"): HttpRoute => ({
    metadata: { name, namespace },
    spec: { parentRefs: [{ ...parent, sectionName: "https" }], ...spec },
  });
  const world = (changes: Partial<World>, allowedListeners?: Gateway["spec"]["allowedListeners"]): World => ({
    classes: [{ metadata: { name: "cilium" }, spec: { controllerName: CONTROLLER_NAME } }],
    gateways: [
      {
        metadata: parent,
        spec: {
          gatewayClassName: "cilium",
          allowedListeners,
          listeners: [
            { name: "http", protocol: "HTTP", port: 80 },
            { name: "https", protocol: "HTTPS", port: 443, tls, allowedRoutes: { namespaces: { from: "All" } } },
          ],
        },
      },
    ],
    secrets: [{ metadata: { name: "tls", namespace: "edge" }, data: secretData({ "tls.crt": "c", "tls.key": "k" }) }],
    services: ["10.96.0.2", "10.96.0.3"].map((clusterIP, index) => ({
      metadata: { name: `web${index}`, namespace: "apps" },
      spec: { clusterIP, ports: [{ port: 80 }] },
    })),
    listenerSets: [],
    routes: [],
    grants: [],
    namespaces: [],
    ...changes,
  });
  const ask = (routes: HttpRoute[], port: number, host: string, url: string) => {
    const listeners = attach(world({ routes })).gateways[0]!.listeners.filter(({ spec }) => spec.port === port);
    return decide(listeners, { host, url, method: "GET", headers: {} });
  };

  test("routes by host, then by the longest prefix of whole segments", () => {
    const rules = [
      { backendRefs: [{ name: "web0", port: 80 }] },
      { matches: [{ path: { value: "/api" } }], backendRefs: [{ name: "web1", port: 80 }] },
      { matches: [{ path: { value: "/gone" } }], backendRefs: [{ name: "gone", port: 80 }] },
    ];
    const routes = [route("web", { hostnames: ["web.test"], rules })];
    expect(ask(routes, 443, "web.test", "/api/v1?x")).toEqual({ backend: { host: "10.96.0.3", port: 80 } });
    expect(ask(routes, 443, "web.test", "/apiary")).toEqual({ backend: { host: "10.96.0.2", port: 80 } });
    expect(ask(routes, 443, "web.test", "/gone")).toEqual({ status: 500 });
    expect(ask(routes, 443, "other.test", "/")).toEqual({ status: 404 });
    expect(ask(routes, 80, "web.test", "/")).toEqual({ status: 404 });
  });

  test("redirects, for a route that the listener admits", () => {
    const spec = {
      parentRefs: [{ ...parent, sectionName: "http" }],
      rules: [{ filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https", statusCode: 301 } }] }],
    };
    expect(ask([route("own", spec, "edge")], 80, "a.test", "/b?c")).toEqual({
      status: 301,
      location: "https://a.test/b?c",
    });
    expect(attach(world({ routes: [route("foreign", spec)] })).routes[0]?.parents[0]?.accepted).toBe(
      "NotAllowedByListeners",
    );
  });

  test("takes a ListenerSet only when the Gateway allows it, and not another namespace's Secret", () => {
    const listener = { name: "team", protocol: "HTTPS", port: 443, hostname: "team.test" };
    const listeners = [{ ...listener, tls: { certificateRefs: [{ name: "tls", namespace: "edge" }] } }];
    const listenerSets = [{ metadata: { name: "team", namespace: "apps" }, spec: { parentRef: parent, listeners } }];
    expect(attach(world({ listenerSets })).gateways[0]?.listeners).toHaveLength(2);
    const open = world({ listenerSets }, { namespaces: { from: "All" } });
    expect(attach(open).gateways[0]?.listeners[2]?.problem).toBe("RefNotPermitted");
  });

  test.each(["team.test", ""])("reads the name %j from a real ClientHello", async (servername) => {
    const server = createServer().listen(0, "127.0.0.1");
    await new Promise((resolve) => server.once("listening", resolve));
    const client = connect({ host: "127.0.0.1", port: (server.address() as AddressInfo).port, servername });
    const socket = await new Promise<Socket>((resolve) => server.once("connection", resolve));
    const record = await peekRecord(socket);
    client.on("error", () => {}).destroy();
    socket.destroy();
    server.close();
    expect(serverName(record)).toBe(servername);
  });
});
