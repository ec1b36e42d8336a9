import { readFileSync } from "node:fs";
import { Kind, Manifest } from "./objects";

/** How long an operator takes to create its CRDs, so that whoever does not wait for them fails. */
export const LATE_MS = 3_000;

/** The CRD of `kind`, from the image. */
export function lateCrd({ plural }: Kind): Manifest {
  const { metadata, spec } = JSON.parse(readFileSync(`/stand-in/crds/${plural}.json`, "utf8")) as Manifest;
  return { metadata: { name: metadata.name }, spec };
}
