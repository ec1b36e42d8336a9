import { parse } from "yaml";
import { z } from "zod";
import { type Fault, faultSchema } from "../stand-ins/nexus/faults";

export function parseFault(text: string): Fault {
  const result = faultSchema.safeParse(parse(text));
  if (result.success) return result.data;
  throw new Error(
    `"${text}" is not a fault:\n${z.prettifyError(result.error)}\n` +
      "Write one like '{kind: truncate, path: kubelet$, count: 1}'; docs/dev/sandbox.md lists them.",
  );
}
