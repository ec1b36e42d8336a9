import { stringify } from "yaml";
import { HEADER, type Action, type HostFile } from "./host-file";

/** Kubernetes reads YAML 1.1, where `on` and `0755` are not text unless quoted. */
export function yamlFile(path: string, documents: readonly object[], ...actions: Action[]): HostFile {
  const texts = documents.map((document) =>
    stringify(document, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false }),
  );
  return { path, content: HEADER + texts.join("---\n"), actions };
}
