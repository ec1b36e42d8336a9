// The arguments that the cluster is built on. A site may repeat them, as hardening guides ask, but not change them.
import { type ComponentName, ENCRYPTION_CONFIG, PKI } from "../../../argument-paths";
import type { Draft } from "../../../schema";
import { API_PORT } from "../../../topology";
import { goBoolean } from "../formats";

const FROM_THE_STACK =
  "it follows from the nodes' addresses and the cluster's ranges, and cannot change on a live cluster";
const DATA = "the API server would lose sight of the cluster's data";
const IDENTITY = "kubeadm makes and renews these keys, and the other components trust only them";
const PROBED = "kubelet and gpuplane would no longer reach the component";

type Reserved = Readonly<Record<string, readonly [why: string, ...allowed: (string | undefined)[]]>>;

function reserved({ cluster }: Draft, component: ComponentName): Reserved {
  const isApi = component === "apiServer";
  const port = { apiServer: API_PORT, controllerManager: 10257, scheduler: 10259 }[component];
  const kubeconfig = `/etc/kubernetes/${component === "scheduler" ? "scheduler" : "controller-manager"}.conf`;
  return {
    "advertise-address": [FROM_THE_STACK],
    "service-cluster-ip-range": [FROM_THE_STACK, cluster?.serviceCidr],
    "cluster-cidr": [FROM_THE_STACK, cluster?.podCidr],
    "allocate-node-cidrs": [FROM_THE_STACK, "true"],
    "node-cidr-mask-size": [FROM_THE_STACK, "24"],
    "node-cidr-mask-size-ipv4": [FROM_THE_STACK, "24"],
    "etcd-servers": [DATA, "https://127.0.0.1:2379"],
    "etcd-prefix": [DATA, "/registry"],
    "etcd-cafile": [DATA, `${PKI}/etcd/ca.crt`],
    "etcd-certfile": [DATA, `${PKI}/apiserver-etcd-client.crt`],
    "etcd-keyfile": [DATA, `${PKI}/apiserver-etcd-client.key`],
    "encryption-provider-config": ["without gpuplane's key no Secret can be read", ENCRYPTION_CONFIG],
    "tls-cert-file": [IDENTITY, isApi ? `${PKI}/apiserver.crt` : undefined],
    "tls-private-key-file": [IDENTITY, isApi ? `${PKI}/apiserver.key` : undefined],
    "client-ca-file": [IDENTITY, `${PKI}/ca.crt`],
    kubeconfig: [IDENTITY, kubeconfig],
    "service-account-key-file": [IDENTITY, `${PKI}/sa.pub`],
    "service-account-signing-key-file": [IDENTITY, `${PKI}/sa.key`],
    "service-account-private-key-file": [IDENTITY, `${PKI}/sa.key`],
    "secure-port": [PROBED, String(port)],
    "bind-address": [PROBED, "0.0.0.0", "::", isApi ? undefined : "127.0.0.1"],
  };
}

const STAY_ON: Readonly<Record<string, string>> = {
  "anonymous-auth": "kubeadm's probes and its joins are anonymous",
  "enable-bootstrap-token-auth": "a node joins with such a token",
  "allow-privileged": "Cilium and the device plugins run privileged pods",
};

export function reservedBecause(
  stack: Draft,
  component: ComponentName,
  name: string,
  value: string | null,
): string | undefined {
  const items = value?.split(",") ?? [];
  if (name === "authorization-mode" && !["Node", "RBAC"].every((mode) => items.includes(mode))) {
    return "kubelets and the cluster's own controllers need both Node and RBAC in it";
  }
  if (name === "enable-admission-plugins" && !items.includes("NodeRestriction")) {
    return "it replaces kubeadm's list, and without NodeRestriction in it any kubelet could change any node";
  }
  if (name === "disable-admission-plugins" && items.includes("NodeRestriction")) {
    return "kubeadm enables NodeRestriction, and the API server does not start with a plugin on both lists";
  }
  if (
    name === "controllers" &&
    value !== null &&
    !items.some((item) => /^bootstrap(signer|-signer-controller)$/.test(item))
  ) {
    return "it replaces kubeadm's list, *,bootstrapsigner,tokencleaner, and without bootstrapsigner no node can join";
  }
  if (/^(help|version|write-config-to)$/.test(name)) return "the component would exit at once";
  if (Object.hasOwn(STAY_ON, name) && goBoolean(value ?? "") === false) return STAY_ON[name];
  const table = reserved(stack, component);
  const [why, ...allowed] = (Object.hasOwn(table, name) && table[name]) || [];
  return value !== null && allowed.includes(value) ? undefined : why;
}
