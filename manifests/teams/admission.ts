// What Pod Security and the members' roles leave open in a team's namespace.
import { READ_ONLY_CLAIM, TEAM_LABEL, USERS_NAMESPACE } from "../../config/apps/names";
import type { HostnameOwners } from "../../config/apps/ownership";
import { cel, denyingPolicy, named, noneIn, writesOf } from "../admission";
import { OWNS_NAME, ownership, parentsOf } from "../hostname-admission";
import { ASKS_OUR_ISSUER } from "../issuer-admission";
import { APPLIED_LABEL, type KubernetesObject } from "../object";

const hasLabel = (key: string): object => ({ matchExpressions: [{ key, operator: "Exists" }] });

/** Unlike one of `cluster.admins`, a member may not change namespaces. */
const BY_MEMBER = `request.userInfo.username.startsWith(${cel(`system:serviceaccount:${USERS_NAMESPACE}:`)}) && !authorizer.group("").resource("namespaces").check("update").allowed()`;

function inTeams(name: string, constraints: object, spec: object): KubernetesObject[] {
  const matchConstraints = { ...constraints, namespaceSelector: hasLabel(TEAM_LABEL) };
  return denyingPolicy(`gpuplane-team-${name}`, { matchConstraints, ...spec });
}

/** Those of the level `restricted`, less `csi`, through which the NFS driver mounts any export. */
const VOLUME_TYPES = "configMap downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split(" ");

/** The runtime takes devices from the first, and HAMi keeps its accounts in the others. */
const DEVICE_ANNOTATIONS = "^(cdi[.]k8s[.]io/|hami[.]io/(vgpu|bind)-)";

function pods(): KubernetesObject[] {
  const volumes = "dyn(object).spec.?volumes.orValue([])";
  const annotationsOf = (version: string): string => `dyn(${version}).metadata.?annotations.orValue({})`;
  const keys = "(variables.now.map(k, k) + variables.before.filter(k, !(k in variables.now)))";
  const claim = "v.?persistentVolumeClaim";
  return inTeams("pods", writesOf("", ["pods"]), {
    // The scheduler and the kubelet must be able to update any pod.
    matchConditions: named({ "new-or-by-member": `oldObject == null || (${BY_MEMBER})` }),
    variables: named({
      now: annotationsOf("object"),
      before: `oldObject == null ? {} : ${annotationsOf("oldObject")}`,
      annotations: `${keys}.filter(k, k.matches(${cel(DEVICE_ANNOTATIONS)}) && variables.now[?k] != variables.before[?k])`,
      volumes: `${volumes}.filter(v, !(${VOLUME_TYPES.map((type) => `has(v.${type})`).join(" || ")})).map(v, v.name)`,
      writable: `${volumes}.filter(v, ${claim}.?claimName.orValue("").startsWith(${cel(READ_ONLY_CLAIM)}) && !${claim}.?readOnly.orValue(false)).map(v, v.name)`,
    }),
    validations: [
      noneIn("volumes", "a team's pod reaches storage only through a claim."),
      noneIn("writable", "this claim is for reading. Set readOnly: true beside its claimName."),
      noneIn("annotations", "this annotation hands out devices. Ask for nvidia.com/gpu in the container's limits."),
      {
        expression: 'object.metadata.?labels[?"hami.io/webhook"].orValue("") != "ignore"',
        message: "A team's pod may not go past HAMi, which holds it to the quota. Remove the label hami.io/webhook.",
      },
      {
        expression: '!object.spec.?priorityClassName.orValue("").startsWith("system-")',
        message: "This priority is for the cluster's own pods, and would evict other teams'.",
      },
    ],
  });
}

const OF_MEMBERS = { matchConditions: named({ "by-member": BY_MEMBER }) };

function services(): KubernetesObject[] {
  const expression = "size(object.spec.?externalIPs.orValue([])) == 0";
  const message = "With externalIPs a Service would get the traffic for any address. Use the type LoadBalancer.";
  return inTeams("services", writesOf("", ["services"]), { ...OF_MEMBERS, validations: [{ expression, message }] });
}

/** A route without host names serves every name that nobody has claimed, and the bare address. */
function routes(): KubernetesObject[] {
  const spec = "dyn(object).spec";
  const isOwn =
    'm.?path.?type.orValue("") in ["PathPrefix", "Exact"] && (m.path.value + "/").startsWith("/" + request.namespace + "/")';
  const onOwnPath = `size(${spec}.?rules.orValue([])) > 0 && ${spec}.rules.all(r, size(r.?matches.orValue([])) > 0 && r.matches.all(m, ${isOwn}))`;
  return inTeams("routes", writesOf("gateway.networking.k8s.io", ["httproutes", "grpcroutes"]), {
    ...OF_MEMBERS,
    variables: named({ parents: parentsOf("object") }),
    validations: [
      {
        expression: 'variables.parents.all(p, p.kind in ["Gateway", "ListenerSet"])',
        message: "A team's route attaches to a Gateway or a ListenerSet.",
      },
      {
        expression: `size(${spec}.?hostnames.orValue([])) > 0 || variables.parents.all(p, p.kind == "ListenerSet") || ${onOwnPath}`,
        message:
          "A route without hostnames may take only the paths under /NAMESPACE. Give each rule one, or name a host.",
      },
    ],
  });
}

/** With a certificate for another's name, only the network would stand between a member and that name's clients. */
function certificates({ dnsDomain, hostnames }: TeamAdmissionSettings): KubernetesObject[] {
  const ofService = `${cel([".svc", `.svc.${dnsDomain}`])}.exists(s, n.endsWith("." + request.namespace + s))`;
  const isOwn = hostnames ? `${ofService} || (${OWNS_NAME})` : ofService;
  const spec = "dyn(object).spec";
  const names = `(${spec}.?dnsNames.orValue([]) + [${spec}.?commonName.orValue("")].filter(n, n.contains(".")))`;
  return inTeams("certificates", writesOf("cert-manager.io", ["certificates"]), {
    matchConditions: named({ "by-member": BY_MEMBER, "asks-our-issuer": ASKS_OUR_ISSUER }),
    variables: named({
      ...(hostnames && ownership(hostnames)),
      foreign: `${names}.map(n, n.lowerAscii()).filter(n, !(${isOwn})) + ${spec}.?ipAddresses.orValue([])`,
    }),
    validations: [noneIn("foreign", "the site's CA signs for a team only its own host names and its Services' names.")],
  });
}

/** `up` would not notice such an edit, and would refuse to run beside a copy. */
function stackObjects(): KubernetesObject[] {
  const all = ["*"];
  const resourceRules = [
    { apiGroups: all, apiVersions: all, resources: all, operations: ["CREATE", "UPDATE", "DELETE"] },
  ];
  const message = `Objects with the label ${APPLIED_LABEL} are the stack file's. Have it edited, or take the label off your copy.`;
  return inTeams(
    "stack-objects",
    { resourceRules, objectSelector: hasLabel(APPLIED_LABEL) },
    { ...OF_MEMBERS, validations: [{ expression: "false", message }] },
  );
}

export interface TeamAdmissionSettings {
  readonly dnsDomain: string;
  /** Absent without a Gateway. */
  readonly hostnames?: HostnameOwners;
}

export function teamAdmission(settings: TeamAdmissionSettings): KubernetesObject[] {
  return [pods, services, routes, certificates, stackObjects].flatMap((policy) => policy(settings));
}
