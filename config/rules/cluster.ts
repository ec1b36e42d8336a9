import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";

const FROM_THE_STACK =
  "it follows from the nodes' addresses and the cluster's ranges, and cannot change on a live cluster";
const IDENTITY = "kubeadm makes and renews these keys, and the other components trust only them";
const PROBED = "kubelet and gpuplane would no longer reach the component";

const RESERVED: readonly (readonly [name: RegExp, why: string])[] = [
  [
    /^(advertise-address|service-cluster-ip-range|cluster-cidr|allocate-node-cidrs|node-cidr-mask-size(-ipv4)?)$/,
    FROM_THE_STACK,
  ],
  [/^etcd-(servers|prefix|cafile|certfile|keyfile)$/, "the API server would lose sight of the cluster's data"],
  [/^encryption-provider-config$/, "without gpuplane's key no Secret can be read"],
  [
    /^(tls-cert-file|tls-private-key-file|client-ca-file|kubeconfig|service-account-(signing-|private-)?key-file)$/,
    IDENTITY,
  ],
  [/^secure-port$/, PROBED],
];

function objection(name: string, value: string | null | undefined): string | undefined {
  if (name === "authorization-mode" && !["Node", "RBAC"].every((mode) => value?.split(",").includes(mode))) {
    return "kubelets and the cluster's own controllers need both Node and RBAC in it";
  }
  if (name === "enable-admission-plugins" && !value?.split(",").includes("NodeRestriction")) {
    return "it replaces kubeadm's list, and without NodeRestriction in it any kubelet could change any node";
  }
  if (name === "anonymous-auth" && value === "false") return "kubeadm's probes and its joins are anonymous";
  if (name === "bind-address" && value !== "0.0.0.0") return PROBED;
  return RESERVED.find(([pattern]) => pattern.test(name))?.[1];
}

export function* argumentsAreSafe({ cluster }: Draft): Iterable<Problem> {
  for (const key of ["apiServerArgs", "controllerManagerArgs", "schedulerArgs"] as const) {
    for (const [name, value] of Object.entries(cluster?.[key] ?? {})) {
      const why = objection(name, value);
      if (why) yield problem(["cluster", key, name], value, `${why}. Fix or remove it.`);
    }
  }
}

export function* rollSettingsAgree({ cluster }: Draft): Iterable<Problem> {
  const { certificateDays, renewBeforeDays } = cluster ?? {};
  if (certificateDays && renewBeforeDays && renewBeforeDays >= certificateDays) {
    const message = `certificates last ${certificateDays} days, so every \`up\` would renew them. Choose fewer days.`;
    yield problem(["cluster", "renewBeforeDays"], renewBeforeDays, message);
  }
}
