import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyWaivers, CHECKS, formatFindings } from "../../../hosts/checks";
import type { Finding } from "../../../lib/finding";
import { LAB } from "./surveys";

function refusal(id: string, ...nodes: string[]): Finding {
  return { id, severity: "refuse", nodes, found: "Found.", why: "Why.", remedy: "Do." };
}

const waive = (waivers: string[], ...findings: Finding[]) =>
  applyWaivers({ ...LAB, checks: { waive: waivers } }, findings);

test("a waived refusal becomes a warning that says so, and others stay", () => {
  expect(waive(["mtu"], refusal("mtu", "k8s-cp1"), refusal("kernel"))).toEqual([
    { ...refusal("mtu", "k8s-cp1"), severity: "warn", waived: true },
    refusal("kernel"),
  ]);
});

test("a warning can be waived too", () => {
  expect(waive(["mtu"], { ...refusal("mtu"), severity: "warn" })).toMatchObject([{ severity: "warn", waived: true }]);
});

test("a waiver for one node leaves the other nodes and the site's own findings refused", () => {
  expect(waive(["mtu:k8s-cp1"], refusal("mtu", "k8s-cp1", "k8s-cp2"), refusal("mtu"))).toMatchObject([
    { severity: "refuse", nodes: ["k8s-cp2"] },
    { severity: "warn", nodes: ["k8s-cp1"] },
    { severity: "refuse", nodes: [] },
  ]);
});

test.each([
  ["clock-scew", '"clock-skew"'],
  ["mtu:k8s-cp11", '"mtu:k8s-cp1"'],
])("the misspelt waiver %s is refused with the nearest spelling", (waiver, nearest) => {
  expect(waive([waiver])).toMatchObject([{ id: "waiver", severity: "refuse", remedy: `Did you mean ${nearest}?` }]);
});

test.each(["ssh-host-key", "cluster-wiped", "waiver"])("%s cannot be waived", (id) => {
  expect(waive([id], refusal(id))).toMatchObject([{ found: expect.stringContaining("cannot be waived") }, refusal(id)]);
});

test("the log merges identical findings, puts refusals first and obeys no host's escape codes", () => {
  const waived = waive(["kernel"], { ...refusal("kernel"), found: "Odd\u001b[2J." });
  expect(formatFindings([...waived, refusal("tools", "a"), refusal("tools", "b")])).toBe(
    "refused [tools] on a, b: Found.\n  Why: Why.\n  Fix: Do.\n\nwaived [kernel]: Odd [2J.\n  Why: Why.\n  Fix: Do.",
  );
});

test("the docs list every check, and no other", () => {
  const docs = readFileSync(join(__dirname, "../../../docs/checks.md"), "utf8");
  const listed = [...docs.matchAll(/^- `([a-z\d-]+)`: /gm)].map(([, id]) => id);
  expect(listed.sort()).toEqual(Object.keys(CHECKS).sort());
});
