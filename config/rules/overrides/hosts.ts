import type { Problem } from "../../problems";
import type { Draft } from "../../schema";
import { enforce, includes, is } from "./guard";

const IMAGES = ["plugins", "io.containerd.cri.v1.images"];
const MIRRORED =
  "images are routed to the mirror by the files in /etc/containerd/certs.d, which this would turn off. Use mirror.registries.";

export function* hostOverridesAreSafe(stack: Draft): Iterable<Problem> {
  yield* enforce(
    stack,
    ["cluster", "kubelet"],
    [
      {
        key: "apiVersion",
        allows: is("kubelet.config.k8s.io/v1beta1"),
        why: "write only the fields of a KubeletConfiguration. Remove it.",
      },
      {
        key: "kind",
        allows: is("KubeletConfiguration"),
        why: "write only the fields of a KubeletConfiguration. Remove it.",
      },
      {
        key: "clusterDomain",
        allows: is(stack.cluster?.dnsDomain),
        why: "CoreDNS and the certificates would not follow it. Use cluster.dnsDomain.",
      },
      {
        key: "resolvConf",
        why: "it must be a file that exists on every node, so gpuplane writes it. Use network.dnsServers.",
      },
      {
        key: "staticPodPath",
        allows: is("/etc/kubernetes/manifests"),
        why: "the control plane's own pods would not start. Remove it.",
      },
    ],
  );
  yield* enforce(
    stack,
    ["containerd", "config"],
    [
      {
        key: "version",
        why: "it must be the installed containerd's own, or NVIDIA's drop-in stops containerd. Remove it.",
      },
      {
        key: "imports",
        allows: includes(["/etc/containerd/conf.d/*.toml"]),
        why: "the NVIDIA runtime is configured in a drop-in. Include /etc/containerd/conf.d/*.toml.",
      },
      {
        key: "disabled_plugins",
        allows: (value) => !/\bcri\b/.test(JSON.stringify(value)),
        why: "the kubelet needs the CRI plugins. Take them off the list.",
      },
      { key: [...IMAGES, "registry", "config_path"], allows: is("/etc/containerd/certs.d"), why: MIRRORED },
      { key: [...IMAGES, "registry", "mirrors"], allows: is(null), why: MIRRORED },
    ],
  );
  for (const key of ["net.ipv4.ip_forward", "net/ipv4/ip_forward"].flatMap((name) => [name, `-${name}`])) {
    yield* enforce(
      stack,
      ["os", "sysctls"],
      [{ key: [key], allows: is("1"), why: "no pod could reach another node. Remove it." }],
    );
  }
}
