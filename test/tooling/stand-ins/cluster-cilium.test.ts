import { AddressInfo, Socket, createServer } from "node:net";
import { connect } from "node:tls";
import { announcements } from "../../../sandbox/stand-ins/cluster/cilium/announcer";
import { peekRecord, serverName } from "../../../sandbox/stand-ins/cluster/cilium/gateway/client-hello";
import { frontends } from "../../../sandbox/stand-ins/cluster/cilium/gateway/envoy-config";
import { decide } from "../../../sandbox/stand-ins/cluster/cilium/gateway/routing";
import { L2Policy } from "../../../sandbox/stand-ins/cluster/cilium/kinds";
import { emptiedEndpointChains } from "../../../sandbox/stand-ins/cluster/cilium/kube-proxy";
import { Service, secretData } from "../../../sandbox/stand-ins/cluster/kube/kinds";

const balancer: Service = {
  metadata: { name: "edge", namespace: "apps" },
  spec: { clusterIP: "10.96.0.2" },
  status: { loadBalancer: { ingress: [{ ip: "192.0.2.201" }] } },
};

test("only the endpoints' chains that kube-proxy has emptied are deleted before it starts", () => {
  const chain = (name, table = "kube-proxy") => ({ chain: { table, name } });
  const nftables = [
    chain("endpoint-departed"),
    chain("endpoint-live"),
    chain("firewall-check"),
    chain("endpoint-theirs", "filter"),
    { rule: { chain: "endpoint-live" } },
  ];
  expect(emptiedEndpointChains({ nftables })).toEqual(["endpoint-departed"]);
});

describe("load balancer addresses", () => {
  test.each<[L2Policy["spec"], number]>([
    [{ loadBalancerIPs: true, interfaces: ["^eth0$"] }, 1],
    [{ loadBalancerIPs: true, interfaces: ["^eth1$"] }, 0],
    [{ loadBalancerIPs: true, nodeSelector: { matchLabels: { edge: "yes" } } }, 0],
    [{ interfaces: ["^eth0$"] }, 0],
  ])("the policy %j announces %i", (spec, count) => {
    const node = { metadata: { name: "node" }, spec: {} };
    expect(announcements(node, "eth0", [balancer], [{ metadata: { name: "policy" }, spec }])).toHaveLength(count);
  });
});

describe("Gateways", () => {
  const notYetSecure = { name: "X-Forwarded-Proto", invertMatch: true, stringMatch: { exact: "https" } };
  const virtualHosts = [
    {
      domains: ["*"],
      routes: [
        { match: { prefix: "/", headers: [notYetSecure] }, redirect: { schemeRedirect: "https", portRedirect: 443 } },
      ],
    },
    {
      domains: ["web.test", "web.test:*"],
      routes: [
        { match: { pathSeparatedPrefix: "/api" }, route: { cluster: "apps:api:80" } },
        { match: { path: "/gone" }, directResponse: { status: 500 } },
        { match: { path: "/old" }, route: { cluster: "apps:web:80", prefixRewrite: "/new" } },
        { match: { prefix: "/" }, route: { cluster: "apps:web:80" } },
      ],
    },
  ];

  test.each([
    ["https://web.test/api/v1?x", { cluster: "apps:api:80" }],
    ["https://web.test/apiary", { cluster: "apps:web:80" }],
    ["https://web.test/gone", { status: 500 }],
    ["https://web.test/old", { status: 501 }],
    ["https://other.test/", { status: 404 }],
    ["http://other.test/b?c", { status: 301, location: "https://other.test/b?c" }],
  ])("%s gives %j", (address, decision) => {
    const { host, pathname, search, protocol } = new URL(address);
    const headers = { "x-forwarded-proto": protocol.slice(0, -1) };
    expect(decide(virtualHosts, { host, url: pathname + search, headers })).toEqual(decision);
  });

  test("a listener serves its Service's addresses with the operator's copy of the certificate", () => {
    const chain = {
      filters: [{ typedConfig: { rds: { routeConfigName: "listener" } } }],
      transportSocket: {
        typedConfig: { commonTlsContext: { tlsCertificateSdsSecretConfigs: [{ name: "cilium-secrets/copy" }] } },
      },
    };
    const resources = [
      { name: "listener", filterChains: [chain] },
      { name: "listener", virtualHosts },
    ];
    const config = {
      metadata: { name: "edge" },
      spec: { services: [{ name: "edge", namespace: "apps", ports: [443] }], resources },
    };
    const secret = {
      metadata: { name: "copy", namespace: "cilium-secrets" },
      data: secretData({ "tls.crt": "c", "tls.key": "k" }),
    };
    expect(frontends([config], [balancer], [secret])).toMatchObject([
      {
        addresses: ["10.96.0.2", "192.0.2.201"],
        ports: [443],
        chains: [{ secure: true, certificate: { cert: "c", key: "k" }, virtualHosts }],
      },
    ]);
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
