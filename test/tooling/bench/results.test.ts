import * as measures from "../../../bench/report/measures";
import { median, resultsOf } from "../../../bench/report/results";
import { resultTable } from "../../../bench/report/tables";

const { BASELINE, JOINED, idleUp, previewMeasures, stateSize } = measures;
const runs = (measure, ...values) => values.map((value) => ({ measure, value }));

test("a median is the middle run by size, or the mean of the middle two", () => {
  expect([median([7]), median([100, 9, 20]), median([4, 1, 2, 30])]).toEqual([7, 20, 3]);
});

test("a ratio is that of the medians, and the runs keep their order", () => {
  const [, joined] = resultsOf([...runs(BASELINE, 80, 300, 70), ...runs(JOINED, 120, 90, 100)]);
  expect(joined).toMatchObject({ median: 100, runs: [120, 90, 100], ratio: { value: 1.25, of: "B" }, met: true });
});

test.each([
  [JOINED, 125, 126],
  [idleUp(5), 10, 10.1],
  [measures.ALL_LAYERS, 200, 201],
  [measures.ADD_WORKER, 45, 45.1],
  [measures.MINOR_UPGRADE, 600, 601],
  [measures.REJOIN, 250, 251],
  [measures.REPLACEMENT, 300, 301],
  [measures.OUTAGE, 4.9, 5],
  [measures.DISTURBED, 0, 1],
  [stateSize(5), 999_999, 1_000_000],
  [measures.cliTime("--help"), 300, 301],
  [previewMeasures(500, false).time, 50, 51],
  [previewMeasures(500, false).tree, 999, 1000],
])("target %# is met up to its limit and missed beyond", (measure, within, beyond) => {
  const bases = [...runs(BASELINE, 100), ...runs(measures.EMPTY_NODE, 30), ...runs(previewMeasures(50, false).time, 5)];
  const met = (value) => resultsOf([...bases, { measure, value }]).at(-1)!.met;
  expect([met(within), met(beyond)]).toEqual([true, false]);
});

test("without the measure that it is relative to, a figure gets no ratio and no verdict", () => {
  const samples = [...runs(previewMeasures(50, false).time, 5), ...runs(previewMeasures(500, true).time, 9)];
  const results = resultsOf([...samples, ...runs(idleUp(5), 6)]);
  expect(results.filter(({ ratio, met }) => ratio !== undefined || met !== undefined)).toEqual([]);
  expect(resultTable(results)).not.toMatch(/met|MISSED/);
});

test("the targets for five nodes do not judge a larger cluster", () => {
  const results = resultsOf([...runs(BASELINE, 100), ...runs(idleUp(25), 50), ...runs(stateSize(25), 5e6)]);
  expect(results.map(({ met }) => met)).toEqual([undefined, undefined, undefined]);
});

test("the table shows a miss with its runs, and each note once", () => {
  const slow = runs(JOINED, 150, 170).map((sample) => ({ ...sample, note: "a note" }));
  const table = resultTable(resultsOf([...runs(BASELINE, 100), ...slow]));
  expect(table).toMatch(/160 s +│ 150 {2}170 │ 1\.60 B │ at most 1\.25 B │ MISSED/);
  expect(table.match(/a note/g)).toHaveLength(1);
});
