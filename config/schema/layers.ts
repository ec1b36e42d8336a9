import { z } from "zod";
import * as is from "./formats";

/** Has no default here, because one that is left out follows the other layers. */
function enabled(byDefault: string): z.ZodOptional<z.ZodBoolean> {
  return is.flag.optional().describe(`Default: ${byDefault}.`);
}

const alwaysOn = is.flag.default(true).describe("Whether the layer is installed.");
const chart = {
  values: is.overrides.describe("Helm values, merged over ours."),
  rollBackFrom: is
    .version("write the full version that the cluster runs now.")
    .optional()
    .describe("The running version, to allow an older one."),
};

export const coreDns = is
  .section({ enabled: alwaysOn })
  .prefault({})
  .describe("Our Corefile, which serves the site's names and needs no upstream server.");

export const gatewayApi = is.section({ enabled: alwaysOn }).prefault({}).describe("The Gateway API's CRDs.");

export const cilium = is
  .section({
    enabled: alwaysOn,
    removeWithRunningPods: is.flag.default(false).describe("Lets the layer go while pods use its network."),
    ...chart,
  })
  .prefault({})
  .describe("The pod network, which also stands in for kube-proxy.");

export const loadBalancer = is
  .section({
    enabled: enabled("on when this section is given and Cilium is on"),
    start: is.address.optional().describe("The pool's first address. Needed while the layer is on."),
    stop: is.address.optional().describe("The pool's last address. Needed while the layer is on."),
  })
  .optional()
  .describe("Free addresses in `network.subnet` for Services of type LoadBalancer.");

function isGoPattern(pattern: string): boolean {
  try {
    new RegExp(pattern);
  } catch {
    return false;
  }
  return !/\(\?<?[=!]|\\[1-9]/.test(pattern);
}

const PATTERN = "write a regular expression such as ^eno[0-9]+$, with no spaces, look-around or back-references.";

export const l2 = is
  .section({
    enabled: enabled("on when there is a pool or a Gateway"),
    nodeSelector: is.labels.describe("Labels of the nodes that announce. With none, all do."),
    interfaces: is
      .list(is.text("[!-~]+", PATTERN).refine(isGoPattern, { error: PATTERN }))
      .default([])
      .describe(
        "Regular expressions for the interfaces that announce. With none, the one that holds each node's address.",
      ),
  })
  .prefault({})
  .describe("ARP announcements of the pool's and the Gateway's addresses.");

export const gpu = is
  .section({
    enabled: enabled("on when some node has a `gpu`"),
    mode: is
      .oneOf("whole", "hami")
      .default("whole")
      .describe(
        "`whole` gives out whole cards with NVIDIA's device plugin. `hami` shares them, and needs cert-manager. A node may have its own.",
      ),
    switchWithRunningPods: is.someNodes.describe("The nodes whose device plugin may go while pods hold GPUs."),
    canary: is.nodeName
      .optional()
      .describe("A GPU node. While this is set, a change to the GPU stack replaces only that node's pods."),
    operator: is.section(chart).prefault({}).describe("The GPU Operator's chart."),
    hami: is.section(chart).prefault({}).describe("HAMi's chart."),
  })
  .prefault({})
  .describe("The NVIDIA GPU Operator and the device plugin.");

const secondaryNetwork = is.section({
  name: is.shortName.describe("The name that pods ask for in `k8s.v1.cni.cncf.io/networks`."),
  namespace: is.shortName.default("default").describe("An existing namespace for the NetworkAttachmentDefinition."),
  interface: is.interfaceName.describe("The host interface that the pods' macvlan links hang on."),
  subnet: is.cidr.describe("The pods' addresses on this network."),
  gateway: is.address.optional().describe("The router in `subnet`, if there is one."),
  perNodeBlockSize: is.integer(2, 65536).default(16).describe("How many addresses each node takes."),
  mtu: is.integer(68, 65535).optional().describe("Default: the interface's own."),
  nodes: is.list(is.nodeName).default([]).describe("The nodes that are on this network. With none, all are."),
});

export const networkOperator = is
  .section({
    enabled: enabled("on with the `gpu` layer, and where a secondary network or a ConnectX NIC needs it"),
    ...chart,
    secondaryNetworks: is.list(secondaryNetwork).default([]).describe("More networks for pods to attach to."),
  })
  .prefault({})
  .describe("The NVIDIA Network Operator, with Multus and NV-IPAM.");

export const rdma = is
  .section({
    enabled: enabled("on when some node has an `rdma` NIC that a plugin can serve"),
    resourceName: is
      .text(
        "[A-Za-z0-9](?:\\w{0,61}[A-Za-z0-9])?",
        "write letters, digits and underscores, without the `rdma/` prefix.",
      )
      .default("roce_shared")
      .describe("Pods ask for `rdma/<resourceName>`."),
    maxPods: is.integer(1, 10000).default(63).describe("How many pods on one node may share its RDMA devices."),
    connectXDriver: is
      .section({
        enabled: enabled("off where the site has a mirror, since the build needs the distribution's repositories"),
        version: is
          .text("\\w[-\\w.]{0,99}", "write the tag of the doca-driver image, without its OS suffix.")
          .default("doca3.5.0-26.07-0.7.7.0-0")
          .describe("The one that `versions.networkOperator` was released with."),
      })
      .prefault({})
      .describe("NVIDIA's DOCA driver, which the Network Operator builds and loads once some node has a ConnectX NIC."),
  })
  .prefault({})
  .describe("The shared RDMA device plugin.");

const generation = is.integer(1, 9999);

export const certManager = is
  .section({
    enabled: alwaysOn,
    ...chart,
    domains: is
      .list(is.hostname)
      .default([])
      .describe("More domains in and under which `internal-ca` signs, beside the Gateway's names and the cluster's."),
    root: is
      .section({
        current: generation.default(1).describe("The root that signs, unless the secret `rootCaCertificate` is set."),
        next: generation.optional().describe("A new root, which is in the trust bundle and does not sign yet."),
        previous: generation.optional().describe("An old root, which is in the trust bundle and signs no more."),
      })
      .prefault({})
      .describe("The root CAs that the stack makes and keeps, by number."),
    replaceRoot: is
      .text(
        "[0-9A-Fa-f]{2}(?::?[0-9A-Fa-f]{2}){31}",
        "write a SHA-256 fingerprint: 64 hex digits, with or without colons.",
      )
      .overwrite((fingerprint) => fingerprint.replaceAll(":", "").toLowerCase())
      .optional()
      .describe("The SHA-256 fingerprint of a root that the cluster trusts today and may give up."),
  })
  .prefault({})
  .describe("cert-manager and the `internal-ca` ClusterIssuer.");

const OWNED_NAME = "write a host name in lower case, such as wiki.k8s.internal, or a wildcard such as *.team.example.";
const ownedName = is
  .text("(?:\\*\\.)?[-a-z0-9.]+", OWNED_NAME)
  .refine((name) => is.hostname.safeParse(name.replace("*.", "")).success, { error: OWNED_NAME });

export const gateway = is
  .section({
    enabled: enabled("on when this section is given and Cilium, the Gateway API and cert-manager are on"),
    address: is.address
      .optional()
      .describe("A free address in `network.subnet`, outside the pool. Needed while the layer is on."),
    domain: is.hostname.default("k8s.internal").describe("The certificate covers this name and `*.<domain>`."),
    httpRedirect: is.flag.default(true).describe("Answers every request on port 80 with a redirect to HTTPS."),
    listenerSets: is.flag
      .default(true)
      .describe("Lets teams attach ListenerSets, for domains and certificates of their own."),
    hostnames: is
      .list(is.hostname)
      .default([])
      .describe("Whole names that pods and the clients' hosts-file lines resolve to the Gateway."),
    owners: z
      .record(ownedName, is.shortName, is.MAPPING)
      .default({})
      .describe('Who may serve a host name, as `name: namespace` or `"*.suffix": namespace`. The most specific wins.'),
  })
  .optional()
  .describe("The shared HTTP and HTTPS entry point.");

const level = is.oneOf("restricted", "baseline", "privileged").default("restricted");

export const podSecurity = is
  .section({
    certManager: level.describe("For the namespace `cert-manager`."),
    gateway: level.describe("For the namespace `gateway-system`."),
  })
  .prefault({})
  .describe("The Pod Security level that is enforced in the two namespaces where you may run pods of your own.");
