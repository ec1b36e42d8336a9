import { mergeOverrides } from "../../../lib/merge";

test("mappings merge, and lists and scalars replace", () => {
  const merged = mergeOverrides({ a: { b: 1, c: [1, 2] }, d: { e: 1 } }, { a: { c: [3], f: false }, d: "" });
  expect(merged).toEqual({ a: { b: 1, c: [3], f: false }, d: "" });
});

test("null takes a key out, and never reaches the result", () => {
  expect(mergeOverrides({ a: { b: 1, c: 2 } }, { a: { b: null }, d: { e: null } })).toStrictEqual({
    a: { c: 2 },
    d: {},
  });
});

test("neither argument changes", () => {
  const [base, overrides] = [{ a: { b: 1 } }, { a: { c: 2 } }];
  mergeOverrides(base, overrides);
  expect([base, overrides]).toEqual([{ a: { b: 1 } }, { a: { c: 2 } }]);
});

test("no key reaches a prototype", () => {
  const merged = mergeOverrides({}, JSON.parse('{"__proto__":{"x":1},"constructor":{"prototype":{"x":1}}}'));
  expect(["x" in merged, "x" in {}]).toEqual([false, false]);
});
