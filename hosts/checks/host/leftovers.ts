import type { Site } from "../../../config/site";
import { API_PORT, isControlPlane } from "../../../config/topology";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import type { Program } from "../../survey/machine/facts";
import { OUR_PROGRAMS, type Rival, RIVALS } from "../../survey/machine/wanted";
import { refuse, report, type SurveyedHost, warn } from "./catalog";

const KUBELET_PORTS = { "tcp/10248": "kubelet", "tcp/10250": "kubelet" };
const CILIUM_PORTS = {
  "tcp/4240": "Cilium's health check",
  "tcp/4244": "Hubble",
  "tcp/9234": "Cilium's operator",
  "tcp/9878": "Cilium's Envoy",
  "tcp/9879": "Cilium's agent",
  "tcp/9963": "Cilium's operator",
  "tcp/9964": "Cilium's Envoy",
};
const CONTROL_PLANE_PORTS = {
  [`tcp/${API_PORT}`]: "the API server",
  "tcp/2379": "etcd",
  "tcp/2380": "etcd",
  "tcp/2381": "etcd",
  "tcp/10257": "the controller manager",
  "tcp/10259": "the scheduler",
};

const KINDS = {
  kubernetes: { id: "other-kubernetes", why: "Two installs would fight over kubelet's ports, files and network." },
  runtime: { id: "other-runtime", why: "It would contend with our containerd for its socket, config and network." },
} as const;

export function checkLeftovers(site: Site, host: SurveyedHost): Finding[] {
  return [
    ...RIVALS.flatMap((rival) => otherProduct(host, rival)),
    ...OUR_PROGRAMS.flatMap((name) => otherCopy(host, name)),
    ...ports(site, host),
    ...proxySettings(host),
  ];
}

function describe({ path, version, package: owner }: Program): string {
  const details = [version && `version ${version}`, owner && `package ${owner}`].filter(Boolean);
  return details.length > 0 ? `${path} (${details.join(", ")})` : path;
}

/** The installed copies of a program, and the running ones that are installed somewhere else. */
function copiesOf({ machine }: SurveyedHost, name: string): Program[] {
  const all = [...machine.programs, ...machine.daemons].filter((program) => program.name === name);
  return all.filter((program, index) => all.findIndex(({ path }) => path === program.path) === index);
}

function containersOf({ machine }: SurveyedHost, runtime: string): string {
  const names = machine.containers.filter((each) => each.runtime === runtime).map((each) => each.name);
  return names.length > 0 ? ` Running containers: ${nameList(names)}.` : "";
}

function otherProduct(host: SurveyedHost, { title, kind, program, units }: Rival): Finding[] {
  const { machine } = host;
  const installedUnits = units.filter((unit) => unit in machine.units);
  const evidence = [...copiesOf(host, program).map(describe), ...installedUnits];
  if (evidence.length === 0) return [];
  const runs =
    machine.daemons.some(({ name }) => name === program) || units.some((unit) => machine.units[unit]?.active);
  const startsAtBoot = units.some((unit) => machine.units[unit]?.enabled);
  const state = runs ? "is running" : startsAtBoot ? "starts at boot" : "is installed, though switched off";
  return report(runs || startsAtBoot ? "refuse" : "warn", KINDS[kind].id, host, {
    found: `${title} ${state}: ${evidence.join(", ")}.${containersOf(host, program)}`,
    why: KINDS[kind].why,
    remedy: `Move what it runs elsewhere and uninstall ${title}, or use another machine. Nothing is removed for you.`,
  });
}

// Even a stopped one is refused: its package owns the unit and the config file, and an upgrade would take them back.
function otherCopy(host: SurveyedHost, name: (typeof OUR_PROGRAMS)[number]): Finding[] {
  const { prepared, joined } = host.progress;
  const foreign = copiesOf(host, name).filter(
    ({ path }) => !((prepared || joined) && path === `/usr/local/bin/${name}`),
  );
  if (foreign.length === 0) return [];
  const runs = host.machine.daemons.some((daemon) => foreign.some(({ path }) => path === daemon.path));
  const packages = foreign.flatMap((program) => program.package ?? []);
  const removal =
    packages.length > 0 ? `remove the package ${packages.join(", ")}` : "stop it, and delete it with its unit";
  const { id, why } = KINDS[name === "kubelet" ? "kubernetes" : "runtime"];
  return refuse(id, host, {
    found: `A ${name} that gpuplane did not install is ${runs ? "running" : "present"}: ${foreign.map(describe).join(", ")}.${containersOf(host, name)}`,
    why,
    remedy: `Move what it runs elsewhere and ${removal}, or use another machine. Nothing is removed for you.`,
  });
}

function ports(site: Site, host: SurveyedHost): Finding[] {
  const { machine, progress, node } = host;
  if (progress.joined) return [];
  // The tunnel's socket belongs to its interface, which outlives a reset.
  const hadOurCilium = progress.prepared && machine.interfaces.some(({ name }) => name === "cilium_vxlan");
  const needed: Record<string, string> = {
    ...KUBELET_PORTS,
    ...(isControlPlane(node) && CONTROL_PLANE_PORTS),
    ...(site.cilium.enabled && CILIUM_PORTS),
    ...(site.cilium.enabled &&
      site.cilium.values.routingMode === "tunnel" &&
      !hadOurCilium && { "udp/8472": "Cilium's tunnel" }),
  };
  const taken = machine.listeners.flatMap(({ protocol, port, process }) => {
    const user = needed[`${protocol}/${port}`];
    const isOurs = progress.prepared && process === "kubelet";
    return user && !isOurs
      ? [`${protocol}/${port} by ${process ?? "the kernel or an unknown process"} (for ${user})`]
      : [];
  });
  if (taken.length === 0) return [];
  return refuse("ports", host, {
    found: `Ports are in use: ${[...new Set(taken)].join(", ")}.`,
    why: "What needs them would not start.",
    remedy: "Stop and disable what listens there, or move it to other ports. `ss -lntup` shows it.",
  });
}

function proxySettings(host: SurveyedHost): Finding[] {
  const { proxyFiles } = host.machine;
  if (proxyFiles.length === 0) return [];
  return warn("proxy-settings", host, {
    found: `systemd gives containerd or kubelet a proxy, in ${proxyFiles.join(", ")}.`,
    why: "Image pulls and calls to the API would go to the proxy, which may not reach the mirror or the cluster.",
    remedy:
      "Remove the setting, or put the mirror, the API address and the node, pod and service ranges in its NO_PROXY.",
  });
}
