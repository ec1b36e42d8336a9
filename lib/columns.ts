import Table from "cli-table3";

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const CHARS = { ...Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""])), middle: "  " };

/** No borders and no wrapping, so that a command in the last column can be copied. */
export function columns(rows: readonly (readonly string[])[]): string {
  const table = new Table({ chars: CHARS, style: { "padding-left": 0, "padding-right": 0, border: [], head: [] } });
  table.push(...rows.map((row) => [...row]));
  return table.toString().replace(/ +$/gm, "");
}
