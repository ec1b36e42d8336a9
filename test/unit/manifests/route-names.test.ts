import { corefile } from "../../../manifests/coredns";
import { coreDnsSettings } from "../../../manifests/settings";
import { siteWith } from "../../support/sites";

const corefileWith = (overrides) => corefile(coreDnsSettings(siteWith(overrides))!);
const routes = [{ name: "mlflow", namespace: "team", service: "mlflow", port: 80 }];

test("a name that the wildcard covers leaves the Corefile, and so CoreDNS, alone", () => {
  expect(corefileWith({ routes, gateway: { hostnames: ["wiki.k8s.internal"] } })).toBe(corefileWith({}));
});

test("a deeper name is listed, and so is every name where there is no wildcard", () => {
  expect(corefileWith({ gateway: { hostnames: ["a.b.k8s.internal"] } })).toContain(" a.b.k8s.internal\n");
  expect(corefileWith({ routes, network: { dnsServers: ["192.168.222.53"] } })).toContain(" mlflow.k8s.internal\n");
});
