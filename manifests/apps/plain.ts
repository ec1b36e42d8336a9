// An add-on's manifests are the values of a chart that only prints them. So Helm upgrades, prunes and removes them.
import { manifestName } from "../../config/apps/names";
import type { Overrides } from "../../config/site";
import { sortKeys } from "../../lib/collections";
import { isMapping } from "../../lib/merge";

export const MANIFESTS_CHART: Readonly<Record<string, string>> = {
  "Chart.yaml": "apiVersion: v2\nname: gpuplane-manifests\nversion: 1.0.0\n",
  "templates/objects.yaml": "{{- range .Values.objects }}\n---\n{{ . }}\n{{- end }}\n",
};

/** Helm deletes `<no value>` from its output, and YAML takes the others for line breaks or refuses them. */
const UNSAFE = /<(?=no value>)|[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Each is text, in which Helm drops no null. Keys are sorted as Pulumi sorts them. */
export function manifestValues(manifests: readonly Overrides[]): Overrides {
  const textOf = (manifest: Overrides): string =>
    JSON.stringify(manifest, (_, value: unknown) => (isMapping(value) ? sortKeys(value) : value), 1).replace(
      UNSAFE,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  return { objects: sortKeys(Object.fromEntries(manifests.map((each) => [manifestName(each), textOf(each)]))) };
}
