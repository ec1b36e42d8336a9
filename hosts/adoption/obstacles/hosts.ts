import { valid } from "semver";
import { formatPath } from "../../../config/problems";
import type { Site } from "../../../config/site";
import { valueAt } from "../../../lib/merge";
import { kubeletConfiguration } from "../../files/kubelet";
import type { HostFacts } from "../../survey/facts";
import { argumentsOf, imageTag, kubeVipSettings, ownKubeletFields } from "../host-settings";
import type { HostSetup } from "../setup";
import { type Clauses } from "./clauses";

/** Our unit has these too, or they count only when a Node is made. */
const KEPT_FLAGS =
  /^(bootstrap-kubeconfig|kubeconfig|config|hostname-override|node-ip|node-labels|register-with-taints|v)$/;

export function ofKubelet(site: Site, { node, records }: HostFacts, setup: HostSetup): Clauses {
  if (records.kubelet) return [];
  const wanted = kubeletConfiguration(site, node);
  const fieldOf = (flag: string): string => flag.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  const fields = Object.keys(wanted).map((field) => field.toLowerCase());
  const flags = Object.entries(setup.kubeletFlags).filter(
    ([flag]) => !KEPT_FLAGS.test(flag) && !fields.includes(fieldOf(flag).toLowerCase()),
  );
  return [
    // The next upgrade would write that file anew, and unannounced.
    ...ownKubeletFields(setup)
      .filter(({ path }) => valueAt(wanted, path) === undefined)
      .map(({ path, to }) => `its kubelet has ${formatPath(path)}: ${JSON.stringify(to)}; set that under \`kubelet\``),
    ...flags.map(
      ([flag, value]) => `its kubelet runs with --${flag}=${value}; set its field under \`kubelet\`, if it has one`,
    ),
  ];
}

export function ofPrograms({ versions }: Site, host: HostFacts, setup: HostSetup): Clauses {
  const running = [
    ...(["kubernetes", "containerd", "runc"] as const).map((key) => [key, setup.versions[key]] as const),
    ...host.componentVersions.map((version) => ["kubernetes", version] as const),
  ];
  return [
    ...new Set(
      running
        .filter(([key, version]) => valid(version) !== valid(versions[key]))
        .map(
          ([key, version]) =>
            `versions.${key} is ${versions[key]}, but it runs ${version ?? "none"}; upgrade in a later run`,
        ),
    ),
  ];
}

export function ofControlPlane({ cluster }: Site, host: HostFacts, setup: HostSetup): Clauses {
  const vip = kubeVipSettings(setup);
  const differs = (name: string, usual: string): string | false =>
    (vip[name] ?? usual) !== usual && `its kube-vip has ${name}=${vip[name]}, and ours would not`;
  const issuer = argumentsOf(setup, "kube-apiserver")["service-account-issuer"];
  return [
    !host.cluster && "its API server is not ready; bring it back first",
    setup.hasExternalCa && "it lacks /etc/kubernetes/pki/ca.key, without which no certificate can be renewed",
    setup.usesKms && "a KMS encrypts its Secrets",
    issuer !== `https://kubernetes.default.svc.${cluster.dnsDomain}` &&
      issuer !== cluster.apiServerArgs["service-account-issuer"] &&
      `the pods' tokens are issued by ${issuer}; set service-account-issuer in cluster.apiServerArgs`,
    // In the middle of a hand-over, our own step has moved it aside.
    ...(imageTag(setup.pods["kube-vip"]) || host.records.adoption
      ? [differs("vip_leasename", "plndr-cp-lock"), differs("svc_enable", "false"), differs("bgp_enable", "false")]
      : ["it has no /etc/kubernetes/manifests/kube-vip.yaml, so something else holds the API's address"]),
  ];
}
