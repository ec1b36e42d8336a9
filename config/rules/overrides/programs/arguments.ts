import {
  argumentPaths,
  COMPONENTS,
  type ComponentName,
  CONTROL_PLANE_LOGS,
  isInside,
  isSharedFolder,
  PKI,
} from "../../../argument-paths";
import { kubeletOverridesOf } from "../../../nodes/kubelet";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import type { Kind } from "../../../upstream";
import { type DraftNode, presentNodes } from "../../rule";
import { goBoolean, leaseIsOutOfOrder } from "../formats";
import { suggestion } from "../names";
import { KINDS } from "../shape";
import { gateObjection, type Release, releaseOf, TLS_VERSIONS, unknownName } from "./kubernetes";
import { reservedBecause } from "./reserved-arguments";

type Arguments = Readonly<Record<string, string | null | undefined>>;

function* eachComponent(stack: Draft): Iterable<[ComponentName, Arguments, (name: string, why: string) => Problem]> {
  for (const component of COMPONENTS) {
    const key = `${component}Args` as const;
    const args = stack.cluster?.[key] ?? {};
    if (Object.keys(args).length > 0)
      yield [component, args, (name, why) => problem(["cluster", key, name], args[name], why)];
  }
}

/** Each with the argument that it needs. */
const PAIRS = { "oidc-issuer-url": "oidc-client-id", "oidc-client-id": "oidc-issuer-url" };
const LEASE = {
  "leader-elect-lease-duration": "15s",
  "leader-elect-renew-deadline": "10s",
  "leader-elect-retry-period": "2s",
};

function* conflicts(stack: Draft, args: Arguments): Iterable<[name: string, why: string]> {
  for (const [name, other] of Object.entries(PAIRS)) {
    if (args[name] && !args[other]) yield [name, `the API server does not start without ${other} beside it. Add that.`];
  }
  if (args["oidc-issuer-url"]?.startsWith("https://") === false) {
    yield ["oidc-issuer-url", "the API server does not start with an issuer that is not https://. Fix it."];
  }
  if (args["authentication-config"] && args["oidc-issuer-url"]) {
    yield ["oidc-issuer-url", "the API server does not take it beside authentication-config. Move it into that file."];
  }
  const signsItself = (node: DraftNode): boolean => {
    const { serverTLSBootstrap, tlsCertFile } = kubeletOverridesOf(stack, node);
    return !serverTLSBootstrap && !tlsCertFile;
  };
  if (args["kubelet-certificate-authority"] && presentNodes(stack).some(signsItself)) {
    const why = "kubelets sign their own certificates, so logs and exec would stop working.";
    yield ["kubelet-certificate-authority", `${why} Remove it, or set cluster.kubelet.serverTLSBootstrap.`];
  }
  const timings = Object.entries(LEASE).map(([name, usual]) => args[name] ?? usual);
  const timing = Object.keys(LEASE).find((name) => args[name]);
  if (timing && leaseIsOutOfOrder(timings)) {
    const why = `the component starts only if ${Object.keys(LEASE).join(", ")} fall in that order, and they would be ${timings.join(", ")}.`;
    yield [timing, `${why} Set all three.`];
  }
}

function* unmountable({ os }: Draft, args: Arguments): Iterable<[name: string, why: string]> {
  const remedy = `Choose a place in ${CONTROL_PLANE_LOGS}.`;
  for (const { argument, path, writesIn } of argumentPaths(args)) {
    if (!path.startsWith("/") || path.includes(":")) {
      yield [
        argument,
        "the component runs in a pod, which is given the host's files by their full path. Write one that begins with / and has no colon.",
      ];
    } else if (writesIn && (isSharedFolder(writesIn) || isInside(writesIn, PKI))) {
      yield [argument, `the component's pod cannot be given ${writesIn} to write in. ${remedy}`];
    } else if (argument === "audit-log-path" && os?.selinux === "enforcing" && !isInside(path, CONTROL_PLANE_LOGS)) {
      yield [argument, `with os.selinux: enforcing the API server may not write there. ${remedy}`];
    }
  }
}

export function* argumentsAreSafe(stack: Draft): Iterable<Problem> {
  for (const [component, args, refuse] of eachComponent(stack)) {
    for (const [name, value] of Object.entries(args)) {
      const why = value !== undefined && reservedBecause(stack, component, name, value);
      if (why) yield refuse(name, `${why}. Fix or remove it.`);
    }
    for (const [name, why] of [...conflicts(stack, args), ...unmountable(stack, args)]) yield refuse(name, why);
  }
}

function fits(kind: Kind, text: string): boolean {
  if (kind === "boolean") return goBoolean(text) !== undefined;
  return KINDS[kind].fits(
    kind === "integer" || kind === "number" ? (/^[-+]?[\d.]+$/.test(text) ? Number(text) : text) : text,
  );
}

/** Of one item in a list with commas. */
function itemObjection(name: string, item: string, release: Release): string | undefined {
  if (name === "feature-gates") {
    const [gate = "", value = ""] = item.replace(/^kube:/, "").split(/\s*=\s*/);
    const on = goBoolean(value);
    if (on !== undefined) return gateObjection(gate, on, release);
    return "the component does not start with it. Write the gates as One=true,Other=false.";
  }
  if (name.endsWith("-admission-plugins"))
    return unknownName("admission plugin", item, release.admissionPlugins, release.title);
  if (name === "tls-cipher-suites") return unknownName("cipher suite", item, release.cipherSuites, release.title);
  return name === "tls-min-version" ? unknownName("TLS version", item, TLS_VERSIONS, release.title) : undefined;
}

function objection(component: ComponentName, name: string, value: string, release: Release): string | undefined {
  const flags = release.flags[component];
  const kind = Object.hasOwn(flags, name) ? flags[name] : undefined;
  if (kind === undefined) {
    const owner = COMPONENTS.find((other) => Object.hasOwn(release.flags[other], name));
    const remedy = owner ? `Move it to cluster.${owner}Args.` : suggestion(name, Object.keys(flags));
    return `in ${release.title} this component has no such flag, and does not start with it. ${remedy}`;
  }
  if (!fits(kind, value)) return `the component does not start with it. Write ${KINDS[kind].title}.`;
  const items = value.split(",").filter(Boolean);
  return items.map((item) => itemObjection(name, item.trim(), release)).find(Boolean);
}

export function* argumentsAreKnown(stack: Draft): Iterable<Problem> {
  for (const [component, args, refuse] of eachComponent(stack)) {
    const release = releaseOf(stack);
    for (const [name, value] of Object.entries(args)) {
      const why = release && value && objection(component, name, value, release);
      if (why) yield refuse(name, why);
    }
  }
}
