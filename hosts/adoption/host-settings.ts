// What a host's builder has chosen, as against what kubeadm and containerd choose by themselves.
import type { ComponentName } from "../../config/argument-paths";
import { changedFields, type Edit } from "../../config/changes/edits";
import { valueAt } from "../../lib/merge";
import { parseCertificate } from "../../lib/pem";
import { flagsOf, type HostSetup } from "./setup";

export const COMPONENT_PODS = {
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
} as const satisfies Record<ComponentName, string>;

/** What kubeadm works out from the node, the ranges and its own files. */
const DERIVED_ARGUMENTS = new RegExp(
  "^(advertise-address|secure-port|service-account-issuer|service-cluster-ip-range|cluster-(cidr|name)|etcd-servers|" +
    "(authentication-|authorization-)?kubeconfig|requestheader-.*|encryption-provider-config)$",
);
const KUBEADM_ARGUMENTS: Readonly<Record<string, string>> = {
  "allow-privileged": "true",
  "authorization-mode": "Node,RBAC",
  "enable-admission-plugins": "NodeRestriction",
  "enable-bootstrap-token-auth": "true",
  "kubelet-preferred-address-types": "InternalIP,ExternalIP,Hostname",
  "allocate-node-cidrs": "true",
  "bind-address": "127.0.0.1",
  controllers: "*,bootstrapsigner,tokencleaner",
  "leader-elect": "true",
  "use-service-account-credentials": "true",
};
const KUBEADM_FILE =
  /^\/etc\/kubernetes\/pki\/(etcd\/ca|ca|sa|apiserver(-etcd-client|-kubelet-client)?|front-proxy-\w+)\.\w+$/;
const KUBEADM_FILE_ARGUMENT =
  /^((client|root)-ca|(tls|proxy-client|cluster-signing)-.*|service-account-.*key)-file$|^etcd-\w+file$|^kubelet-client-/;

export function argumentsOf(setup: HostSetup, pod: keyof HostSetup["pods"]): Record<string, string> {
  const words = ["command", "args"].flatMap((key) => valueAt(setup.pods[pod], [key]) ?? []);
  return flagsOf(words.map(String));
}

/** From the manifest, so that an edit by hand counts too. */
export function ownArguments(setup: HostSetup, component: ComponentName): Record<string, string> {
  const isKubeadms = ([name, value]: [string, string]): boolean =>
    DERIVED_ARGUMENTS.test(name) ||
    KUBEADM_ARGUMENTS[name] === value ||
    (KUBEADM_FILE_ARGUMENT.test(name) && KUBEADM_FILE.test(value));
  const all = Object.entries(argumentsOf(setup, COMPONENT_PODS[component]));
  return Object.fromEntries(all.filter((argument) => !isKubeadms(argument)));
}

/** kubeadm fills these in from the cluster and the node. */
const DERIVED_FOR_KUBELET = ["clusterDNS", "clusterDomain", "containerRuntimeEndpoint", "resolvConf"];

export function ownKubeletFields({ kubelet }: HostSetup): Edit[] {
  return changedFields(kubelet.defaults, kubelet.live).filter(
    ({ path, to }) => to !== undefined && !DERIVED_FOR_KUBELET.includes(String(path[0])),
  );
}

export function ownContainerdFields({ containerd }: HostSetup): Edit[] {
  return changedFields(containerd.defaults, containerd.live).filter(({ to }) => to !== undefined);
}

export function kubeVipSettings({ pods }: HostSetup): Record<string, string | undefined> {
  const variables = (valueAt(pods["kube-vip"], ["env"]) ?? []) as { name: string; value?: string }[];
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}

export function imageTag(container: unknown): string | undefined {
  return /:(\w[-\w.]*)(@.*)?$/.exec(String(valueAt(container, ["image"])))?.[1];
}

/** Those in the API's certificate that kubeadm would not put there by itself. */
export function ownCertificateNames(setup: HostSetup, isKubeadms: (name: string) => boolean): string[] {
  const all = parseCertificate(setup.servingCertificate)?.subjectAltName?.split(", ") ?? [];
  return all
    .map((each) => each.replace(/^[^:]*:/, ""))
    .filter((name) => !/^kubernetes(\.default(\.svc(\..*)?)?)?$/.test(name) && !isKubeadms(name));
}
