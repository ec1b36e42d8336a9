const PREFIXES = ["K", "M", "G", "T", "P", "E"];
const FACTORS = new Map([
  ["", 1],
  ["m", 1e-3],
  ["k", 1e3],
  ...PREFIXES.slice(1).map((prefix, index) => [prefix, 1000 ** (index + 2)] as const),
  ...PREFIXES.map((prefix, index) => [`${prefix}i`, 1024 ** (index + 1)] as const),
]);

/** A Kubernetes quantity such as `500m`, `8k` or `2Gi`, in cores, bytes or pieces. Anything else counts as 0. */
export function quantity(text: string | undefined): number {
  const [, digits = "0", suffix = ""] = /^(\d*\.?\d+(?:[eE][-+]?\d+)?)(\w*)$/.exec(text ?? "") ?? [];
  return Number(digits) * (FACTORS.get(suffix) ?? 0);
}

export function millicores(cores: number): string {
  const thousandths = Math.round(cores * 1000);
  return thousandths % 1000 === 0 ? String(thousandths / 1000) : `${thousandths}m`;
}

/** As the API server spells a quantity. Any other spelling would show as a change after each refresh. */
export function canonical(quantity: string): string {
  const [, digits = "", unit = ""] = /^(\d+)(.*)$/.exec(quantity) ?? [];
  const larger = { "": "k", k: "M", Mi: "Gi", Gi: "Ti", Ti: "Pi" }[unit];
  const step = unit.endsWith("i") ? 1024 : 1000;
  return larger && Number(digits) > 0 && Number(digits) % step === 0
    ? canonical(`${Number(digits) / step}${larger}`)
    : quantity;
}
