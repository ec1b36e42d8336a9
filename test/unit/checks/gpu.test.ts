import { labNodes, siteWith } from "../../support/sites";
import { B300, BROADCOM, check, gpu, LAB, type Lines, modules, NVSWITCH, only, PROPRIETARY, unit } from "./surveys";

const h200 = (lines: Lines, site = LAB) => check({ "gpu-h200": { lines } }, site);
const b300 = (lines: Lines, site = LAB) => check({ "gpu-b300": { lines } }, site);
const STOPPED = { unit: unit("nvidia-fabricmanager.service", "inactive") };

describe("driver", () => {
  test.each([
    ["nouveau", "nouveau"],
    ["NovaCore", "nova_core"],
    ["some_future_driver", "some_future_driver"],
  ])("a GPU that %s holds is refused with its address and the steps", (driver, module) => {
    expect(h200({ pci: gpu("0000:19:00.0", "2335", driver), "nvidia-module": [] })).toEqual(
      only(new RegExp(`^refuse gpu-binding .*${driver} .*0000:19:00.0.*blacklist ${module}".*initramfs.*reboot`)),
    );
  });

  test("one GPU set aside for a virtual machine is a warning", () => {
    const pci = [gpu("0000:19:00.0", "2335"), gpu("0000:3b:00.0", "2335", "vfio-pci")];
    expect(h200({ pci })).toEqual(only(/^warn gpu-binding .*vfio-pci/));
  });

  test.each([
    [{ "nvidia-module": [] }, /^refuse gpu-driver .*not loaded/],
    [
      {
        "gpu-status": "18",
        gpu: ["Failed to initialize NVML: Driver/library version mismatch", "NVML library version: 590.44"],
      },
      /^refuse gpu-driver .*580.95.05.*590.44/,
    ],
    [{ "gpu-status": "127" }, /nvidia-smi is missing/],
    [{ "gpu-status": "124" }, /nvidia-smi hangs/],
    [{ "gpu-status": "6", gpu: "No devices were found" }, /^refuse gpu-driver .*No devices were found/],
    [{ gpu: "00000000:19:00.0, NVIDIA L40S" }, /^warn gpu-present .*h200.*L40S/],
    [{ pci: [gpu("0000:19:00.0", "2335"), gpu("0000:3b:00.0", "2335", "")] }, /^warn gpu-present .*1 of the 2/],
  ])("%j is reported", (lines, finding) => expect(h200(lines)).toEqual(only(finding)));

  test("the proprietary modules are refused on Blackwell only", () => {
    const lines = { "nvidia-module": PROPRIETARY };
    expect(b300({ ...lines, "gpu-status": "6" })).toEqual(only(/^refuse gpu-open-modules .*580.95.05/));
    expect(h200(lines)).toEqual([]);
  });

  test("no driver is needed where the operator installs it", () => {
    const site = { ...LAB, gpu: { ...LAB.gpu, operator: { values: { driver: { enabled: true } } } } };
    expect(h200({ "nvidia-module": [] }, site)).toEqual([]);
  });
});

describe("NVLink fabric", () => {
  test("a fabric in progress names the inactive service", () => {
    expect(h200({ ...STOPPED, fabric: "In Progress, [N/A]" })).toEqual(
      only(/^refuse gpu-fabric .*In Progress.*nvidia-fabricmanager.service is inactive\./),
    );
  });

  test("on Blackwell, which shows no switches, NVLSM and ib_umad are named too", () => {
    expect(b300({ unit: [], nvlsm: [], fabric: "In Progress, [N/A]", ...modules({ ib_umad: "available" }) })).toEqual(
      only(/^refuse gpu-fabric .*service is not installed.*NVLSM.*ib_umad/),
    );
  });

  test("a fabric that completed with an error is refused", () => {
    expect(h200({ fabric: "Completed, Insufficient Resources" })).toEqual(only(/Insufficient Resources/));
  });

  test("switches need the service even where the GPUs report no fabric state", () => {
    const ampere = { pci: [gpu("0000:19:00.0", "20b2"), NVSWITCH], "fabric-status": "2", fabric: "Field, unknown" };
    expect(h200(ampere)).toEqual([]);
    expect(h200({ ...ampere, ...STOPPED })).toEqual(only(/^refuse gpu-fabric .*NVSwitches/));
  });

  test("a fabric manager that would not start at boot is warned of", () => {
    expect(h200({ unit: unit("nvidia-fabricmanager.service", "active", "disabled") })).toEqual(
      only(/^warn gpu-fabric .*enable/),
    );
  });

  test("a PCIe-only GPU passes without a fabric manager", () => {
    expect(h200({ pci: gpu("0000:19:00.0", "233b"), fabric: "[N/A], [N/A]", unit: [], nvlsm: [] })).toEqual([]);
  });
});

describe("RDMA", () => {
  test("a driver that is merely not loaded passes, as does a device that is there", () => {
    expect(b300(modules({ bnxt_re: "available" }))).toEqual([]);
    expect(b300({ pci: [B300, `${BROADCOM}bnxt_re0`], ...modules({ bnxt_re: "loaded" }) })).toEqual([]);
  });

  test.each([
    [{ pci: [B300, BROADCOM.replace("14e4", "8086")] }, /^refuse rdma-device .*14e4.*are: 8086/],
    [modules({ bnxt_re: "missing", rdma_ucm: "missing" }), /^refuse rdma-device .*no rdma_ucm, bnxt_re/],
    [{ "rdma-shared": "N" }, /^refuse rdma-device .*netns shared/],
    [{ "rdma-off": "0000:e1:00.0" }, /^refuse rdma-device .*its firmware offers no RoCE/],
    [modules({ bnxt_re: "loaded" }), /^refuse rdma-device .*although bnxt_re is loaded.*firmware/],
  ])("%j is refused", (lines, finding) => expect(b300(lines)).toEqual(only(finding)));

  test("named interfaces must belong to that vendor's cards", () => {
    const naming = (name: string) => siteWith({ nodes: labNodes({ "gpu-b300": { rdma: { interfaces: [name] } } }) });
    expect(b300({}, naming("ens1f0np0"))).toEqual([]);
    expect(b300({}, naming("eno1"))).toEqual(only(/names eno1.*have: ens1f0np0/));
  });
});
