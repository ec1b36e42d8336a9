// Node's BlockList is the independent judge of which addresses a range holds.
import { BlockList } from "node:net";
import fc from "fast-check";
import { cidrRange, contains, networkOf, toAddress, toNumber } from "../../../lib/ipv4";
import { problemsWith } from "./problems";

const SEEDED = { seed: 20260908, numRuns: 100 };

function holds(cidr: string, address: string) {
  const [network, prefix] = cidr.split("/");
  const list = new BlockList();
  list.addSubnet(network!, Number(prefix));
  return list.check(address);
}

const lan = (host: number) => `192.168.222.${host}`;
const privateRange = (min: number, max: number) =>
  fc
    .tuple(fc.nat(31), fc.nat(255), fc.integer({ min, max }))
    .map(([b, c, prefix]) => networkOf(`10.${b}.${c}.0/${prefix}`));

test("an address survives the trip through a number", () => {
  fc.assert(
    fc.property(fc.ipV4(), (address) => toAddress(toNumber(address)) === address),
    SEEDED,
  );
});

test("a range holds its own ends and not their neighbours", () => {
  const property = fc.property(fc.ipV4(), fc.integer({ min: 0, max: 32 }), (address, prefix) => {
    const cidr = `${address}/${prefix}`;
    const range = cidrRange(cidr);
    const edges = [range.first - 1, range.first, range.last, range.last + 1].filter((n) => n >= 0 && n < 2 ** 32);
    return edges.map(toAddress).every((edge) => contains(range, edge) === holds(cidr, edge));
  });
  fc.assert(property, SEEDED);
});

test("pod and service ranges are refused exactly when one holds the other", () => {
  const outcomes = new Set<boolean>();
  const property = fc.property(privateRange(11, 20), privateRange(12, 24), (podCidr, serviceCidr) => {
    const nested = holds(podCidr, serviceCidr.split("/")[0]!) || holds(serviceCidr, podCidr.split("/")[0]!);
    outcomes.add(nested);
    expect(problemsWith({ cluster: { podCidr, serviceCidr } })).toEqual(
      nested ? [expect.stringContaining("overlaps")] : [],
    );
  });
  fc.assert(property, SEEDED);
  expect(outcomes.size).toBe(2);
});

test("the API, the Gateway and the pool are accepted exactly when no address has two uses", () => {
  const outcomes = new Set<boolean>();
  const host = fc.integer({ min: 1, max: 60 });
  const property = fc.property(host, host, host, fc.nat(20), (api, gateway, start, more) => {
    const pool = Array.from({ length: more + 1 }, (_, index) => start + index);
    const uses = [2, 3, 10, 11, 12, 50, api, gateway, ...pool];
    const distinct = new Set(uses).size === uses.length;
    outcomes.add(distinct);
    const problems = problemsWith({
      cluster: { apiAddress: lan(api) },
      gateway: { address: lan(gateway) },
      loadBalancer: { start: lan(start), stop: lan(start + more) },
    });
    return (problems.length === 0) === distinct;
  });
  fc.assert(property, SEEDED);
  expect(outcomes.size).toBe(2);
});

test("a pod range is accepted exactly when it has a /24 for each node", () => {
  const property = fc.property(fc.integer({ min: 1, max: 33 }), fc.integer({ min: 18, max: 26 }), (count, prefix) => {
    const nodes = Array.from({ length: count }, (_, n) => ({
      name: `n${n}`,
      address: lan(n + 1),
      role: n ? "worker" : "control-plane",
    }));
    const problems = problemsWith({ nodes, cluster: { podCidr: `10.244.0.0/${prefix}` } });
    return (problems.length === 0) === 2 ** (32 - prefix) >= 256 * count;
  });
  fc.assert(property, SEEDED);
});
