import { kubeletOverridesOf } from "../../../config/nodes/kubelet";
import type { Site } from "../../../config/site";
import { within } from "../../../config/versions";
import { groupBy } from "../../../lib/collections";
import type { Finding } from "../../../lib/finding";
import { KUBERNETES_MODULES } from "../../survey/machine/wanted";
import { namesOf, nodeInterface, refuse, type SurveyedHost } from "./catalog";

const FAMILIES = ["ubuntu", "debian", "rhel", "rocky", "centos", "almalinux", "fedora", "openeuler"];
const CONTROLLERS = ["cpu", "cpuset", "memory", "pids"];
/** containerd's releases are linked against it. */
const GLIBC = "2.34";

export function checkSystem(site: Site, host: SurveyedHost): Finding[] {
  return [
    ...[os, architecture, glibc, modules, tools, immutableFiles].flatMap((check) => check(host)),
    ...kernel(site, host),
    ...cgroup(site, host),
  ];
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
    why: "The bundle holds binaries for amd64 and arm64 only.",
    remedy: "Use an x86_64 or aarch64 machine with a 64-bit system.",
  });
}

function glibc(host: SurveyedHost): Finding[] {
  const { glibc, os } = host.machine;
  if (glibc === undefined || within(glibc, `>=${GLIBC}`)) return [];
  return refuse("glibc", host, {
    found: `${os.name} has glibc ${glibc}.`,
    why: `containerd does not start below ${GLIBC}.`,
    remedy: "Install Ubuntu 22.04, Debian 12, RHEL or Rocky 9, openEuler 22.03, or a later release.",
  });
}

function kernel({ cilium, versions }: Site, host: SurveyedHost): Finding[] {
  const release = host.machine.kernel;
  const found = `The kernel is ${release}.`;
  if (!within(release, ">=5.10")) {
    return refuse("kernel", host, {
      found,
      why: "Cilium needs Linux 5.10.",
      remedy: "Install a newer kernel and reboot.",
    });
  }
  if (!cilium.enabled || !within(release, ">=7.2") || within(versions.cilium, ">=1.20.2")) return [];
  return refuse("kernel", host, {
    found,
    why: `From Linux 7.2 the agent of Cilium ${versions.cilium} exits at its start, when it probes the kernel.`,
    remedy: "Set versions.cilium to 1.20.2 or later, or boot an earlier kernel.",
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
    const { ignorePreflightErrors } = site.cluster;
    const kubeadmObjects =
      within(site.versions.kubernetes, ">=1.35") &&
      !ignorePreflightErrors.some((name) => /^(SystemVerification|all)$/i.test(name));
    const settings = [
      ...(kubeletOverridesOf(site, host.node).failCgroupV1 === false
        ? []
        : ["set cluster.kubelet.failCgroupV1 to false"]),
      ...(kubeadmObjects ? ["add SystemVerification to cluster.ignorePreflightErrors"] : []),
    ];
    if (settings.length === 0) return [];
    return refuse("cgroup", host, {
      found: "The host uses cgroup v1.",
      why: "kubelet refuses to start on it, and from 1.35 kubeadm refuses it too.",
      remedy: `Boot with systemd.unified_cgroup_hierarchy=1 on the kernel's command line, or ${settings.join(" and ")}.`,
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
    found: `These commands are missing: ${missingTools.join(", ")}.`,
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

const IDENTITIES: readonly { field: string; of: (host: SurveyedHost) => string | undefined; remedy: string }[] = [
  {
    field: "/etc/machine-id",
    of: ({ machine }) => machine.machineId,
    remedy:
      "On all but one, run `rm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup`, and reboot.",
  },
  {
    field: "product_uuid",
    of: ({ machine }) => machine.productUuid,
    remedy: "Give each machine its own SMBIOS UUID, in the hypervisor or the firmware, and start it again.",
  },
  {
    field: "MAC address",
    of: (host) => nodeInterface(host)?.mac?.match(/^(?!(00:){5}00)(\w\w:){5}\w\w$/)?.[0],
    remedy: "Give each interface its own MAC address. A bond or bridge may derive it from a cloned machine-id.",
  },
];

export function checkIdentities(hosts: readonly SurveyedHost[]): Finding[] {
  return IDENTITIES.flatMap(({ field, of, remedy }) =>
    [...groupBy(hosts, of)]
      .filter(([, clones]) => clones.length > 1)
      .flatMap(([value, clones]) =>
        refuse("cloned-identity", clones, {
          found: `${namesOf(clones)} have the same ${field}, ${value}.`,
          why: "They are clones, or one machine listed twice. Kubernetes, DHCP and the network take them for one.",
          remedy,
        }),
      ),
  );
}
