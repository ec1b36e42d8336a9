import { withV, within } from "../../../config/versions";
import { type ChartImage, type ChartRule, type ChartValues, IN_THE_CHART } from "./rule";

function image(values: ChartValues, path: string, cloud?: string): ChartImage | false {
  const at = (key: string): string => values.text(`${path}.${key}`);
  if (at("override")) return { reference: at("override") };
  const repository = cloud ? `${at("repository")}-${cloud}${at("suffix")}` : at("repository");
  const digest = values.isOn(`${path}.useDigest`) && at(cloud ? `${cloud}Digest` : "digest");
  const reference = `${repository}${at("tag") && `:${at("tag")}`}${digest ? `@${digest}` : ""}`;
  return at("repository") !== "" && { reference };
}

/** As the chart decides whether Envoy has a DaemonSet of its own. */
export function hasEnvoyDaemonSet(values: ChartValues): boolean {
  const byDefault = within(values.text("upgradeCompatibility") || "1.16", ">=1.16");
  return values.isOn("l7Proxy", true) && values.isOn("envoy.enabled", byDefault);
}

/** The images that every node runs. */
export function daemonSetImages(values: ChartValues): (ChartImage | false)[] {
  return [image(values, "image"), hasEnvoyDaemonSet(values) && image(values, "envoy.image")];
}

export const cilium: ChartRule = {
  defaults(version) {
    const named = (name: string, tag = withV(version)): object => ({
      image: { repository: `quay.io/cilium/${name}`, tag },
    });
    const values = {
      ...named("cilium"),
      operator: named("operator"),
      envoy: named("cilium-envoy", IN_THE_CHART),
      certgen: named("certgen", IN_THE_CHART),
      nodeinit: named("startup-script", IN_THE_CHART),
      clustermesh: { apiserver: named("clustermesh-apiserver") },
      hubble: {
        relay: named("hubble-relay"),
        ui: { frontend: named("hubble-ui", IN_THE_CHART), backend: named("hubble-ui-backend", IN_THE_CHART) },
      },
    };
    return { appVersion: version, values };
  },

  images(values) {
    const clouds = { eni: "aws", azure: "azure", alibabacloud: "alibabacloud" };
    const cloud = Object.entries(clouds).find(([key]) => values.isOn(`${key}.enabled`))?.[1] ?? "generic";
    const hubble = values.isOn("hubble.enabled", true);
    const mesh = values.isOn("clustermesh.useAPIServer");
    const byJob = (path: string): boolean =>
      values.isOn(`${path}.enabled`, true) && values.text(`${path}.method`) === "cronJob";
    const spire = "authentication.mutual.spire";
    const when = (condition: boolean, ...paths: string[]): (ChartImage | false)[] =>
      paths.map((path) => condition && image(values, path));
    return [
      ...daemonSetImages(values),
      image(values, "operator.image", cloud),
      ...when(hubble && values.isOn("hubble.relay.enabled"), "hubble.relay.image"),
      ...when(hubble && values.isOn("hubble.ui.enabled"), "hubble.ui.frontend.image", "hubble.ui.backend.image"),
      ...when(
        (hubble && byJob("hubble.tls.auto")) || (mesh && byJob("clustermesh.apiserver.tls.auto")),
        "certgen.image",
      ),
      ...when(values.isOn("nodeinit.enabled"), "nodeinit.image"),
      ...when(mesh, "clustermesh.apiserver.image"),
      ...when(values.isOn("standaloneDnsProxy.enabled"), "standaloneDnsProxy.image"),
      ...when(
        values.isOn("encryption.enabled") && values.text("encryption.type") === "ztunnel",
        "encryption.ztunnel.image",
      ),
      ...when(
        values.isOn(`${spire}.enabled`) && values.isOn(`${spire}.install.enabled`, true),
        ...["initImage", "agent.image", "server.image"].map((path) => `${spire}.install.${path}`),
      ),
    ];
  },
};
