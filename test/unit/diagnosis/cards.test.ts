import { scriptAt } from "../../../cli/diagnosis/access/hosts";
import { faultyCards } from "../../../cli/diagnosis/observe/cards";
import { withNeeds } from "../../../hosts/steps/step";
import { Report } from "../../../hosts/survey/report";
import { FakeHost } from "../../support/bash";
import * as c from "./cluster";

const FELL = "Xid (PCI:0000:3b:00): 79, pid=1, name=python, GPU has fallen off the bus.";
const ECC = "Xid (PCI:0000:19:00): 48, pid=2, An uncorrectable double bit error has been detected";
const LISTED = ["listed\t0, 00000000:19:00.0", "listed\t1, 00000000:3B:00.0"];
const HELD = ["held\t0000:19:00.0", "held\t0000:3b:00.0"];

function causesWith(lines, allocatable = "80", more = {}) {
  const snapshot = c.healthy();
  const { status } = c.find(snapshot.cluster.nodes, "gpu-h200");
  [status.allocatable, status.capacity] = [{ "nvidia.com/gpu": allocatable }, { "nvidia.com/gpu": "80" }];
  Object.assign(c.host(snapshot, "gpu-h200"), { faultyCards: faultyCards(new Report(lines.join("\n"))), ...more });
  return c.causesOf(snapshot);
}

test("cards that the driver holds and lists are healthy", () => {
  expect(causesWith([...HELD, ...LISTED])).toEqual([]);
});

test("a lost card is named with its lines, and explains the node's offer and nvidia-smi's failure", () => {
  const failure = "listed\tUnable to determine the device handle for GPU1: 0000:3B:00.0: Unknown Error";
  expect(
    causesWith([...HELD, LISTED[0], failure, `xid\t${FELL}`], "70", { driverError: "Unknown Error" }),
  ).toMatchObject([
    {
      nodes: ["gpu-h200"],
      found: `The card at PCI 0000:3b:00 is lost; ${FELL}`,
      warning: false,
      consequences: [expect.stringContaining("offers 70 of its 80")],
    },
  ]);
});

test.each([
  ["80", true],
  ["70", false],
])("a card with a fault of its own, where the node offers %s, is a warning: %s", (allocatable, warning) => {
  expect(causesWith([...HELD, ...LISTED, `xid\t${ECC}`], allocatable)).toMatchObject([
    { found: `Card 0 at PCI 0000:19:00 has faulted since the boot; ${ECC}`, warning },
  ]);
});

test("a driver that lists nothing is not blamed on the cards", () => {
  expect(causesWith(HELD, "80", { driverError: "version mismatch" })).toMatchObject([{ subject: "gpu-driver" }]);
});

test("a program's own errors are not the card's", async () => {
  const lines = [FELL, "Xid (PCI:0000:19:00): 31, pid=3, MMU Fault", "Xid (PCI:0000:19:00): 13, Graphics Exception"];
  const host = new FakeHost().stub({
    "nvidia-smi": "exit 15",
    journalctl: `printf 'NVRM: %s\\n' '${lines.join("' '")}'`,
  });
  const script = `set +e; ${scriptAt(`${__dirname}/../../../cli/diagnosis/observe`, "host.sh")}\ncards`;
  const report = new Report(await host.run(script, { sources: withNeeds("survey/report") }));
  expect(report.values("xid")).toEqual([FELL]);
});
