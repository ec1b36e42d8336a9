// Every string of the stack file has one of these formats, so none can carry a line break, a quote or a
// metacharacter into the scripts and files that it ends up in.
import { isIPv4 } from "node:net";
import { z } from "zod";
import { isCidr, networkOf } from "../../lib/ipv4";

const LABEL = "[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?";
const DOMAIN = `${LABEL}(?:\\.${LABEL})*`;
const LABEL_NAME = "[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?";

/** A string that matches `pattern` as a whole. `remedy` answers any other value, of any type. */
export function text(pattern: string, remedy: string): z.ZodString {
  return z.string({ error: remedy }).regex(new RegExp(`^(?:${pattern})$`), { error: remedy, abort: true });
}

export function integer(min: number, max: number): z.ZodInt {
  return z
    .int({ error: `write a whole number from ${min} to ${max}, without quotes.` })
    .min(min)
    .max(max);
}

export function oneOf<const T extends readonly [string, ...string[]]>(
  ...choices: T
): z.ZodEnum<z.util.ToEnum<T[number]>> {
  return z.enum(choices, { error: `write one of ${choices.join(", ")}.` });
}

export function list<T extends z.ZodType>(item: T): z.ZodArray<T> {
  return z.array(item, { error: "write a list, as [a, b] or with a dash before each item." });
}

export const MAPPING = { error: "write a mapping, with `key: value` lines indented under it." };

export function section<T extends z.ZodRawShape>(shape: T): z.ZodObject<T, z.core.$strict> {
  return z.strictObject(shape, MAPPING);
}

export function version(remedy: string): z.ZodString {
  return text("v?[0-9]+\\.[0-9]+\\.[0-9]+(?:-[-0-9A-Za-z.]+)?", remedy);
}

export const REGISTRY_NAME = "[a-z0-9][-a-z0-9]*(?:\\.[a-z0-9][-a-z0-9]*)+(?::[0-9]{1,5})?";

export const imageWithRegistry = text(
  `${REGISTRY_NAME}(?:/[a-z0-9][-a-z0-9._]*)+(?=[:@])(?::\\w[-\\w.]{0,127})?(?:@sha256:[0-9a-f]{64})?`,
  "write an image with its registry and a tag or digest, such as docker.io/library/nginx:1.29.",
);

export const flag = z.boolean({ error: "write true or false, without quotes." });

export const port = integer(1, 65535);

const ADDRESS = "write an IPv4 address such as 10.0.0.5, with no prefix length and no leading zeros.";
export const address = text("[0-9.]+", ADDRESS).refine(isIPv4, { error: ADDRESS });

const CIDR = "write an IPv4 range with its prefix length, such as 10.0.0.0/24.";
export const cidr = text("[0-9./]+", CIDR)
  .refine(isCidr, { error: CIDR, abort: true })
  .refine((value) => networkOf(value) === value, {
    error: ({ input }) => `this is an address inside a range, not its start. Write ${networkOf(String(input))}.`,
  });

export const shortName = text(
  LABEL,
  "write up to 63 lower-case letters, digits and dashes, with a letter or digit at each end.",
);

/** A ServiceAccount's name. */
export const userName = text(
  `(?=.{1,63}$)${DOMAIN}`,
  "write up to 63 lower-case letters, digits, dashes and dots, such as user-a. A name cannot hold an @.",
);

const HOSTNAME =
  "write a name of lower-case letters, digits, dashes and dots. Each part begins and ends with a letter or digit.";
export const hostname = text(`(?=.{1,253}$)(?![0-9.]+$)${DOMAIN}`, HOSTNAME);

export const nodeName = text(
  `(?=.{1,63}$)(?![0-9.]+$)${DOMAIN}`,
  "Kubernetes needs a node name of up to 63 lower-case letters, digits, dashes and dots, with no capitals or underscores. The host is renamed to match.",
);

const HOST = "write a host name or an IPv4 address, with no port.";
export const host = text("(?=.{1,253}$)[A-Za-z0-9](?:[-A-Za-z0-9.]*[A-Za-z0-9])?", HOST)
  .refine((value) => isIPv4(value) || /[a-z]/i.test(value), { error: HOST })
  .toLowerCase();

export const interfaceName = text(
  "\\w[-\\w.]{0,14}",
  "write an interface's name as `ip link` shows it: up to 15 letters, digits, dots, dashes and underscores.",
);

export const qualifiedName = text(
  `(?:(?=[^/]{1,253}/)${DOMAIN}/)?${LABEL_NAME}`,
  "write a name such as `rack` or `example.com/rack`: up to 63 letters, digits, dots, dashes and underscores after the slash.",
);

const LABEL_VALUE = "write up to 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end.";
export const labelText = text(LABEL_NAME, LABEL_VALUE);

/** People write `rack: 12` and `spot: true`, and nothing is lost in reading those as text. */
export const labelValue = z
  .union([labelText, z.literal(""), z.int().min(0), z.boolean(), z.null()], { error: LABEL_VALUE })
  .transform((value) => String(value ?? ""));

export const labels = z.record(qualifiedName, labelValue, MAPPING).default({});

export const overrides = z.record(z.string(), z.unknown(), MAPPING).default({});

const NODES = "write a list of nodes' names, or true for every node.";

/** A permission. */
export const someNodes = z.union([flag, list(nodeName)], { error: NODES }).default(false);
