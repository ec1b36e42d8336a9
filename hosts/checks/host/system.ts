import { coerce, gte } from "semver";
import type { Site } from "../../../config/site";
import { KUBERNETES_MODULES } from "../../machine/wanted";
import type { Finding } from "../finding";
import { refuse, type SurveyedHost } from "./host";

const FAMILIES = ["ubuntu", "debian", "rhel", "rocky", "centos", "almalinux", "fedora", "openeuler"];
const CONTROLLERS = ["cpu", "cpuset", "memory", "pids"];
const RHEL_8_10_BUILD = 553;

export function checkSystem(site: Site, host: SurveyedHost): Finding[] {
  return [os, architecture, kernel, modules, tools, immutableFiles]
    .flatMap((check) => check(host))
    .concat(cgroup(site, host));
}

function os(host: SurveyedHost): Finding[] {
  const { os, systemd } = host.machine;
  if (!os.ids.some((id) => FAMILIES.includes(id))) {
    return refuse("os", host, {
      found: `The operating system is ${os.name}.`,
      why: "The steps know where to put certificates, services and settings only on the supported ones.",
      remedy: "Install Ubuntu, Debian, Rocky, RHEL, openEuler or a system derived from one of them.",
    });
  }
  if (systemd) return [];
  return refuse("os", host, {
    found: `${os.name} was not booted with systemd.`,
    why: "containerd and kubelet run as systemd services.",
    remedy: "Boot the host with systemd as its init.",
  });
}

function architecture(host: SurveyedHost): Finding[] {
  if (host.machine.arch) return [];
  return refuse("architecture", host, {
    found: `The architecture is ${host.machine.processor}.`,
    why: "The bundle holds programs for amd64 and arm64 only.",
    remedy: "Use an x86_64 or aarch64 machine with a 64-bit system.",
  });
}

function kernel(host: SurveyedHost): Finding[] {
  const release = host.machine.kernel;
  const isRhel810 = Number(/^4\.18\.0-(\d+)\b.*\.el8/.exec(release)?.[1]) >= RHEL_8_10_BUILD;
  if (gte(coerce(release) ?? "0.0.0", "5.10.0") || isRhel810) return [];
  return refuse("kernel", host, {
    found: `The kernel is ${release}.`,
    why: "Cilium needs Linux 5.10, or the 4.18 of RHEL 8.10.",
    remedy: "Install a newer kernel and reboot.",
  });
}

function modules(host: SurveyedHost): Finding[] {
  const { modules, missingTools, kernel } = host.machine;
  const missing = KUBERNETES_MODULES.filter((name) => modules[name] === "missing");
  if (missing.length === 0 || missingTools.includes("modprobe")) return [];
  return refuse("kernel-modules", host, {
    found: `modprobe finds no ${missing.join(" and no ")} for kernel ${kernel}.`,
    why: "Containers and their network need it.",
    remedy: "Install this kernel's modules (kernel-modules-extra on RHEL 10), or reboot if the kernel was upgraded.",
  });
}

function cgroup(site: Site, host: SurveyedHost): Finding[] {
  const controllers = host.machine.cgroupControllers;
  if (!controllers) {
    if (site.cluster.kubelet.failCgroupV1 === false) return [];
    return refuse("cgroup", host, {
      found: "The host uses cgroup v1.",
      why: "kubelet refuses to start on it.",
      remedy:
        "Boot with systemd.unified_cgroup_hierarchy=1 on the kernel's command line, or set cluster.kubelet.failCgroupV1 to false.",
    });
  }
  const missing = CONTROLLERS.filter((name) => !controllers.includes(name));
  if (missing.length === 0) return [];
  return refuse("cgroup", host, {
    found: `cgroup v2 lacks these controllers: ${missing.join(", ")}.`,
    why: "kubelet cannot limit pods without them.",
    remedy: "Remove cgroup_disable from the kernel's command line, or add cgroup_enable for them, and reboot.",
  });
}

function tools(host: SurveyedHost): Finding[] {
  const { missingTools } = host.machine;
  if (missingTools.length === 0) return [];
  return refuse("tools", host, {
    found: `These programs are missing: ${missingTools.join(", ")}.`,
    why: "A step would stop half-way without them, and the host's package repositories are left alone.",
    remedy: "Install their packages, from a copied .deb or .rpm if need be.",
  });
}

function immutableFiles(host: SurveyedHost): Finding[] {
  const files = host.machine.immutableFiles;
  if (files.length === 0) return [];
  return refuse("immutable-files", host, {
    found: `These files are immutable or append-only: ${files.join(", ")}.`,
    why: "Even root cannot edit them, and the host's preparation does.",
    remedy: `Run \`chattr -ia ${files.join(" ")}\`.`,
  });
}
