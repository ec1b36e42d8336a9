import { parse } from "yaml";
import { kubeVipTemplate } from "../../../hosts/files/kube-vip";
import { readSettings } from "../../../sandbox/stand-ins/cluster/kube-vip/settings";
import { ApiError, Client } from "../../../sandbox/stand-ins/cluster/kube/client";
import { Election } from "../../../sandbox/stand-ins/cluster/kube/lease";
import { Manifest } from "../../../sandbox/stand-ins/cluster/kube/objects";
import { siteWith } from "../../support/sites";

const env = {
  cp_enable: "true",
  vip_arp: "true",
  vip_leaderelection: "true",
  address: "192.0.2.100",
  vip_interface: "eth0",
};

test("the lease is kube-vip's slow one unless the manifest says otherwise", () => {
  expect(readSettings(env, "cp1").election).toMatchObject({ name: "plndr-cp-lock", identity: "cp1", leaseSeconds: 15 });
});

test.each([
  [{ cp_enable: undefined }, "cp_enable"],
  [{ address: "api.test" }, "not an IPv4 address"],
  [{ vip_leaseduration: "5s" }, "whole number"],
  [{ vip_leaseduration: "5" }, "timings"],
])("refuses %j", (change, message) => {
  expect(() => readSettings({ ...env, ...change }, "cp1")).toThrow(message);
});

test("a holder that is cut off lets go before the next one takes over", async () => {
  const quiet = jest.spyOn(console, "log").mockImplementation(() => {});
  let lease: Manifest | undefined;
  let version = 0;
  const cutOff = new Set<string>();
  const candidate = (identity: string) => {
    const reach = () => {
      if (cutOff.has(identity)) throw new Error("no route");
    };
    const api = {
      get: async () => (reach(), lease),
      write: async (_kind: unknown, next: Manifest) => {
        reach();
        if (next.metadata.resourceVersion !== lease?.metadata.resourceVersion) throw new ApiError(409, "conflict");
        return (lease = { ...next, metadata: { ...next.metadata, resourceVersion: String(++version) } });
      },
    };
    const timings = { leaseSeconds: 1.5, renewSeconds: 0.3, retrySeconds: 0.05 };
    return new Election(api as unknown as Client, { namespace: "ns", name: "lock", identity, ...timings });
  };
  const { signal } = new AbortController();
  const [first, second] = [candidate("first"), candidate("second")];
  const events: string[] = [];

  await first.acquire(signal);
  const ends = [
    first.hold(signal).then(() => events.push("first let go")),
    second.acquire(signal).then(() => events.push("second took over")),
  ];
  cutOff.add("first");
  await Promise.all(ends);
  quiet.mockRestore();

  expect(events).toEqual(["first let go", "second took over"]);
  expect(lease?.spec).toMatchObject({ holderIdentity: "second", leaseTransitions: 1 });
});

test.each([
  [5, 3, 1],
  [120, 72, 10],
])("an apiLeaseSeconds of %i gives timings that client-go accepts", (apiLeaseSeconds, renewSeconds, retrySeconds) => {
  const manifest = parse(kubeVipTemplate(siteWith({ cluster: { apiLeaseSeconds } })).content);
  const settings = Object.fromEntries(manifest.spec.containers[0].env.map(({ name, value }) => [name, value]));
  expect(readSettings(settings, "cp1").election).toMatchObject({
    leaseSeconds: apiLeaseSeconds,
    renewSeconds,
    retrySeconds,
  });
});
