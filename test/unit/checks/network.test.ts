import { siteWith } from "../../support/sites";
import {
  BARE,
  check,
  checkOne,
  interfaces,
  JOINED,
  link,
  macOf,
  only,
  PREPARED,
  routes,
  surveyed,
  unit,
} from "./surveys";

const CP1 = "192.168.222.10/24";
const VIP = "192.168.222.100";
const STRANGER = "aa:bb:cc:dd:ee:ff";

describe("the node's interface", () => {
  test("is found on each host by its exact address", () => {
    const lines = interfaces(
      link("eno2", ["192.168.222.21/24"]),
      link("bond0.40", ["192.168.222.2/24"], { link: "bond0" }),
    );
    const hosts = surveyed({ "gpu-h200": { lines }, "k8s-cp1": { lines: interfaces({}, link("ens3", [CP1])) } });
    expect(hosts.map(({ machine }) => machine.interfaceName)).toEqual(["eno1", "bond0.40", "ens3", "eno1", "eno1"]);
  });

  test("no match is refused with the candidates, the API address left out", () => {
    const lines = interfaces(link("eno2", [`${VIP}/32`, "192.168.222.101/24"]), link("eno3", []));
    expect(checkOne(lines, JOINED)).toEqual(
      only(/^refuse node-address .*no interface. The host has eno2 \(192.168.222.101\/24\), eno3 \(no address\)/),
    );
  });

  test("several matches are refused", () => {
    expect(checkOne(interfaces(link("eno1", [CP1]), link("br0", [CP1])))).toEqual(
      only(/several interfaces: eno1 .*br0/),
    );
  });

  test("our own API address may be listed before the node's", () => {
    expect(checkOne(interfaces(link("eno1", [`${VIP}/32`, CP1])), JOINED)).toEqual([]);
  });

  test("a DHCP lease is warned of", () => {
    const addr_info = [{ family: "inet", local: "192.168.222.10", prefixlen: 24, dynamic: true }];
    expect(checkOne(interfaces(link("eno1", [CP1], { addr_info })))).toEqual(only(/^warn node-address .*DHCP/));
  });

  test("an ip without JSON is named, and nothing is concluded from it", () => {
    expect(checkOne({ interfaces: "BusyBox v1.37", routes: "" })).toEqual(only(/^refuse tools .*iproute2/));
  });

  test("an MTU that differs from the others' is refused", () => {
    expect(checkOne(interfaces(link("eno1", [CP1], { mtu: 9000 })))).toEqual(
      only(/^refuse mtu \[k8s-cp1].*9000.*1500/),
    );
  });
});

describe("routes", () => {
  test("a default route on a management interface passes", () => {
    expect(checkOne({ routes: JSON.stringify([{ dst: "default", dev: "mgmt0" }]) })).toEqual([]);
  });

  test.each(["[]", '[{"type":"unreachable","dst":"default"}]'])("no usable default route is refused: %s", (list) => {
    expect(checkOne({ routes: list })).toEqual(only(/^refuse default-route \[k8s-cp1]/));
  });

  test("a host's network inside the pod range names both ranges and their sources", () => {
    const lines = {
      ...interfaces(link("eno1", [CP1]), link("eno2", ["10.0.1.5/22"])),
      ...routes({ dst: "10.0.0.0/22", dev: "eno2" }),
    };
    expect(checkOne(lines, BARE, siteWith({ cluster: { podCidr: "10.0.0.0/16" } }))).toEqual(
      only(
        /^refuse range-overlap .*podCidr 10.0.0.0\/16 overlaps the address 10.0.1.5\/22 on eno2, the route to 10.0.0.0\/22/,
      ),
    );
    expect(checkOne(lines)).toEqual([]);
  });

  test("a wider route overlaps both ranges, but a VPN's half of the world is a default route", () => {
    expect(checkOne(routes({ dst: "10.0.0.0/8", dev: "eno1" }))).toEqual(only(/podCidr/, /serviceCidr/));
    expect(checkOne(routes({ dst: "0.0.0.0/1", dev: "tun0" }))).toEqual([]);
  });

  test("a mirror that DNS puts inside the pod range is refused", () => {
    expect(checkOne({ mirror: "0\t200|10.244.3.3|text/plain\t" })).toEqual(only(/mirror's address 10.244.3.3/));
  });

  test("Cilium's own routes pass on our hosts only", () => {
    const tunnelled = routes({ dst: "10.244.1.0/24", dev: "cilium_host" }, { dst: "10.244.0.7", dev: "lxc0a1b2c" });
    const native = routes({ dst: "10.244.2.0/24", dev: "eno1" });
    expect([checkOne(tunnelled, JOINED), checkOne(native, JOINED), checkOne(tunnelled, PREPARED)]).toEqual([
      [],
      [],
      [],
    ]);
    expect(checkOne(tunnelled)).toEqual(only(/^refuse range-overlap/));
  });
});

describe("the API and Gateway addresses", () => {
  test("a leftover on a host with no cluster is refused once, naming the holder", () => {
    const seen = { lines: { holder: `${VIP}\t${macOf("192.168.222.10")}` } };
    expect(check({ "*": seen, "k8s-cp1": { lines: interfaces(link("eno1", [`${VIP}/32`, CP1])) } })).toEqual(
      only(
        /^refuse address-in-use \[k8s-cp1].*192.168.222.100 is held by k8s-cp1 on eno1.*address del 192.168.222.100\/32/,
      ),
    );
  });

  test.each([
    ["no cluster", BARE],
    ["our cluster running", JOINED],
  ])("a stranger that answers ARP is refused, with %s", (_, progress) => {
    expect(check({ "*": { lines: { holder: `192.168.222.200\t${STRANGER}` }, progress } })).toEqual(
      only(/^refuse address-in-use .*gateway.address 192.168.222.200 .*aa:bb:cc:dd:ee:ff/),
    );
  });

  test("our own running holder passes", () => {
    expect(check({ "*": { lines: { holder: `${VIP}\t${macOf("192.168.222.11")}` }, progress: JOINED } })).toEqual([]);
  });

  test("a holder that may be a host that did not answer is only a warning", () => {
    const seen = { lines: { holder: `${VIP}\t${macOf("192.168.222.11")}` }, progress: JOINED };
    expect(check({ "*": seen, "k8s-cp2": { silent: true } })).toEqual(only(/^warn address-in-use .*surveyed: k8s-cp2/));
  });
});

describe("packet filters", () => {
  const nft = (policy: string, chain: string) => [
    "table ip filter {",
    " chain FORWARD {",
    `  type filter hook forward priority filter; policy ${policy};`,
    ` chain ${chain} {`,
  ];

  test("a FORWARD policy of DROP is warned of with its likely owner, in both variants", () => {
    expect(checkOne({ iptables: ["legacy\t-P FORWARD DROP", "legacy\t-A FORWARD -j DOCKER-USER"] })).toEqual(
      only(/^warn forward-policy .*through in iptables-legacy, probably set by Docker/),
    );
    expect(checkOne({ nft: nft("drop", "DOCKER") })).toEqual(only(/^warn forward-policy .*table ip filter.*by Docker/));
    expect(checkOne({ nft: nft("accept", "DOCKER"), iptables: "legacy\t-P FORWARD ACCEPT" })).toEqual([]);
  });

  test("a firewall is mentioned only where the site keeps it", () => {
    const ufw = { nft: nft("drop", "ufw-before-forward"), ufw: "" };
    const keep = siteWith({ os: { firewall: "keep" } });
    expect(checkOne(ufw)).toEqual([]);
    expect(checkOne(ufw, BARE, keep)).toEqual(only(/^warn forward-policy .*by ufw/, /^warn firewall .*ufw/));
    expect(checkOne({ unit: unit("firewalld.service", "active") }, BARE, keep)).toEqual(
      only(/^warn firewall .*firewalld/),
    );
  });

  test("the rp_filter file that wins over Cilium's is named", () => {
    const setting = (...lines: string[]) => checkOne({ "rp-filter-setting": lines });
    const last = "/etc/sysctl.d/zz-harden.conf:net.ipv4.conf.*.rp_filter = 1";
    expect(setting(last)).toEqual(only(/^warn rp-filter .*zz-harden.conf sets .* wins over/));
    expect(setting("/usr/lib/sysctl.d/50-default.conf:net.ipv4.conf.*.rp_filter = 2")).toEqual([]);
    expect(setting("/etc/sysctl.d/zz.conf:#net.ipv4.conf.all.rp_filter=1")).toEqual([]);
    expect(setting("/run/sysctl.d/zzz.conf:-net/ipv4/conf/*/rp_filter=0", last)).toEqual([]);
  });

  test("rp_filter that is on under a running Cilium is warned of", () => {
    const on = { "rp-filter-on": "/proc/sys/net/ipv4/conf/all/rp_filter:1" };
    const links = interfaces(link("eno1", [CP1]), link("cilium_host", []));
    expect(checkOne({ ...on, ...links }, JOINED)).toEqual(only(/^warn rp-filter .*on for all/));
    expect(checkOne(on)).toEqual([]);
  });
});

describe("interfaces named in the stack file", () => {
  const bonded = { "gpu-h200": { lines: interfaces(link("bond0.40", ["192.168.222.2/24"]), link("enp9", [])) } };
  const l2 = (...patterns: string[]) => siteWith({ l2: { interfaces: patterns } });

  test("an L2 pattern that matches no interface with an address is refused, listing them", () => {
    expect(check(bonded, l2("^enp"))).toEqual(
      only(/^refuse l2-interfaces .*\^enp.*gpu-h200 has bond0.40; k8s-cp1 has eno1/),
    );
    expect(check(bonded, l2("^eno", "^bond0\\.40$"))).toEqual([]);
  });

  test("an announcing node that no pattern covers is warned of", () => {
    expect(check(bonded, l2("^eno"))).toEqual(only(/^warn l2-interfaces \[gpu-h200]/));
  });

  test("a secondary network's interface must exist on its nodes", () => {
    const network = { name: "roce", interface: "enp9", subnet: "172.30.0.0/16" };
    const on = (node: string) => siteWith({ networkOperator: { secondaryNetworks: [{ ...network, nodes: [node] }] } });
    expect(check(bonded, on("gpu-h200"))).toEqual([]);
    expect(check(bonded, on("gpu-b300"))).toEqual(only(/^refuse secondary-interface \[gpu-b300].*enp9.*has lo, eno1/));
  });
});

describe("the mirror from a host", () => {
  const unresolved = "6\t000||\tcurl: (6) Could not resolve host: m";

  test.each([
    ["7\t000||\tcurl: (7) Failed to connect to m port 443 after 3 ms: No route", /port 443: No route/],
    ["60\t000||\tcurl: (60) SSL certificate problem: self-signed", /self-signed.*mirror.caCertificate/],
    [unresolved, /Set mirror.address/],
    ["0\t403|192.168.222.50|text/plain\t", /SHA256SUMS answers 403/],
    ["0\t200|192.168.222.50|text/html\t", /web page \(text\/html\)/],
  ])("%j is refused", (mirror, finding) => {
    const findings = checkOne({ mirror });
    expect(findings).toEqual(only(/^refuse host-mirror \[k8s-cp1]/));
    expect(findings).toEqual(only(finding));
  });

  test("a name that the configured DNS has yet to resolve is a warning", () => {
    const site = siteWith({ network: { dnsServers: ["192.168.222.1"] } });
    expect(checkOne({ mirror: unresolved }, BARE, site)).toEqual(only(/^warn host-mirror/));
  });
});
