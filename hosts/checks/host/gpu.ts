import { switchAt } from "../../../config/chart-settings";
import type { Site } from "../../../config/site";
import { groupBy } from "../../../lib/collections";
import type { Finding } from "../../../lib/finding";
import type { NvidiaDriver, PciDevice } from "../../survey/machine/facts";
import { FABRIC_MANAGER } from "../../survey/machine/wanted";
import { refuse, report, type SurveyedHost, warn } from "./catalog";

const NVIDIA = "10de";
/** NVIDIA numbers its devices in order of age. */
const FIRST_BLACKWELL_DEVICE = 0x2900;
const NOT_FOUND = 127;
const TIMED_OUT = [124, 137];

export function checkGpus(site: Site, host: SurveyedHost): Finding[] {
  if (!site.gpu.enabled || !host.node.gpu) return [];
  const { pci, nvidia } = host.machine;
  const gpus = pci.filter((device) => device.vendor === NVIDIA && device.class.startsWith("03"));
  if (gpus.length === 0) {
    return refuse("gpu-present", host, {
      found: `The node has gpu.model ${host.node.gpu.model}, but there is no NVIDIA GPU on its PCI bus.`,
      why: "The GPU layers would wait for it for ever.",
      remedy: "Check the node's address and `lspci -d 10de:`, or remove its gpu key.",
    });
  }
  const bindings = otherDrivers(host, gpus);
  if (bindings.some(({ severity }) => severity === "refuse") || operatorInstallsDriver(site)) return bindings;
  if (!nvidia) {
    return refuse("gpu-driver", host, {
      found: "The NVIDIA kernel module is not loaded.",
      why: "The driver belongs to the host, and is not installed for you.",
      remedy: `Install ${gpus.some(isBlackwell) ? "its open kernel modules" : "it"} for kernel ${host.machine.kernel}, and reboot. With Secure Boot, the module must be signed.`,
    });
  }
  if (gpus.some(isBlackwell) && !nvidia.open) {
    return refuse("gpu-open-modules", host, {
      found: `Driver ${nvidia.version} runs the proprietary kernel modules, and the GPUs are Blackwell or later.`,
      why: "Only the open kernel modules support them.",
      remedy: "Install nvidia-open in place of the proprietary modules, and reboot.",
    });
  }
  if (nvidia.failure) return driverFailure(host, nvidia.version, nvidia.failure);
  return [...bindings, ...inventory(host, gpus, nvidia), ...fabric(host, gpus, nvidia)];
}

function operatorInstallsDriver(site: Site): boolean {
  return switchAt(site.gpu.operator.values, "driver.enabled") === true;
}

function isBlackwell({ device }: PciDevice): boolean {
  return parseInt(device, 16) >= FIRST_BLACKWELL_DEVICE;
}

function otherDrivers(host: SurveyedHost, gpus: readonly PciDevice[]): Finding[] {
  const someAreUsable = gpus.some(({ driver }) => driver === "nvidia");
  const others = groupBy(gpus, ({ driver }) => (driver === "nvidia" ? undefined : driver));
  return [...others].flatMap(([driver, held]) => {
    const isPassThrough = /vfio|pci-stub/.test(driver);
    const module = /^nova/i.test(driver) ? "nova_core" : driver;
    return report(isPassThrough && someAreUsable ? "warn" : "refuse", "gpu-binding", host, {
      found: `The driver ${driver} holds the GPU at ${held.map(({ address }) => address).join(", ")}.`,
      why: "NVIDIA's driver cannot use a GPU that another has claimed.",
      remedy: isPassThrough
        ? `If it is not meant for a virtual machine, remove its id from ${driver}'s options, rebuild the initramfs and reboot.`
        : `Put "blacklist ${module}" in /etc/modprobe.d/blacklist-${module}.conf, rebuild the initramfs (\`update-initramfs -u\` or \`dracut --force\`), and reboot.`,
    });
  });
}

function driverFailure(host: SurveyedHost, version: string, failure: NonNullable<NvidiaDriver["failure"]>): Finding[] {
  const why = "No container could use the GPUs.";
  if (/version mismatch/i.test(failure.message)) {
    return refuse("gpu-driver", host, {
      found: `The loaded NVIDIA module, ${version}, does not match its libraries: ${failure.message}`,
      why,
      remedy: "Reboot if the driver was upgraded. Otherwise install one version of all its packages.",
    });
  }
  if (failure.status === NOT_FOUND) {
    const remedy = "Install the driver's utilities and libraries, in the module's version.";
    return refuse("gpu-driver", host, {
      found: `NVIDIA module ${version} is loaded, but nvidia-smi is missing.`,
      why,
      remedy,
    });
  }
  return refuse("gpu-driver", host, {
    found: TIMED_OUT.includes(failure.status)
      ? "nvidia-smi hangs."
      : `nvidia-smi fails with driver ${version}: ${failure.message}`,
    why,
    remedy: "Read `journalctl -k -g NVRM`. The driver may be too old for these GPUs, or a GPU may need a reboot.",
  });
}

/** The model must end where a word of the name does, or an H200 would pass for an H20. */
function isModel(name: string, model: string): boolean {
  const letters = model.match(/[a-z\d]/gi) ?? [];
  return new RegExp(`${letters.join("[^a-z\\d]*")}(?![a-z\\d])`, "i").test(name);
}

function inventory(host: SurveyedHost, gpus: readonly PciDevice[], { gpuNames }: NvidiaDriver): Finding[] {
  const model = host.node.gpu?.model ?? "";
  const expected = gpus.filter(({ driver }) => driver === undefined || driver === "nvidia").length;
  if (gpuNames.length < expected) {
    return warn("gpu-present", host, {
      found: `nvidia-smi lists ${gpuNames.length} of the ${expected} GPUs on the PCI bus.`,
      why: "The others will not be offered to pods.",
      remedy: "Read `journalctl -k -g NVRM`.",
    });
  }
  if (gpuNames.some((name) => isModel(name, model))) return [];
  return warn("gpu-present", host, {
    found: `gpu.model is ${model}, but the GPUs are ${[...new Set(gpuNames)].join(", ")}.`,
    why: "Pods that select this model would get another.",
    remedy: "Correct gpu.model, or the node's address.",
  });
}

// Blackwell's switches are not NVIDIA devices on the bus, and Ampere's GPUs report no fabric state, so both are read.
function fabric(host: SurveyedHost, gpus: readonly PciDevice[], nvidia: NvidiaDriver): Finding[] {
  const { pci, units, modules } = host.machine;
  const service = units[FABRIC_MANAGER];
  const hasSwitches = pci.some((device) => device.vendor === NVIDIA && device.class.startsWith("0680"));
  const unready = nvidia.fabric.find(({ state, status }) => state !== "Completed" || !/success/i.test(status));
  if (!unready && (!hasSwitches || service?.active)) {
    if (!service?.active || service.enabled) return [];
    return warn("gpu-fabric", host, {
      found: `${FABRIC_MANAGER} runs, but does not start at boot.`,
      why: "After the next reboot every CUDA program would fail.",
      remedy: `Run \`systemctl enable ${FABRIC_MANAGER}\`.`,
    });
  }

  const needsNvlsm = gpus.some(isBlackwell);
  const missing = [
    ...(service?.active ? [] : [`${FABRIC_MANAGER} is ${service?.state ?? "not installed"}`]),
    ...(needsNvlsm && !nvidia.hasNvlsm ? ["NVLSM (package nvlsm) is not installed"] : []),
    ...(needsNvlsm && modules.ib_umad !== "loaded" ? ["the ib_umad module is not loaded"] : []),
  ];
  const state = unready
    ? `The NVLink fabric's state is ${unready.state} (status ${unready.status})`
    : "The board has NVSwitches";
  return refuse("gpu-fabric", host, {
    found: `${state}, and ${missing.join(", and ") || `${FABRIC_MANAGER} is running`}.`,
    why: 'nvidia-smi works, but every CUDA program fails with "system not yet initialized".',
    remedy: `Supply what is missing, with the fabric manager in the driver's version ${nvidia.version}, and run \`systemctl enable --now ${FABRIC_MANAGER}\`. Its journal says why it fails.`,
  });
}
