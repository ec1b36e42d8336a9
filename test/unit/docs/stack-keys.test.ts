import { stackKeys } from "../../../config/schema/explain";
import { parseStackFile } from "../../../config/stack-file";
import { labNodes, rawWith } from "../../support/sites";
import { blocksOf, PAGES, spansOf, yamlOf } from "./pages";

const PREFIX = "gpuplane:";
const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
/** Groups bring their own control planes, and need more room than the lab has. */
const ROOMY = {
  cluster: { apiAddress: "10.20.0.100", podCidr: "10.244.0.0/14" },
  network: { subnet: "10.20.0.0/16", dnsServers: ["10.20.0.1"] },
};

/** A whole file stands alone. Sections are read as edits to the lab, and a list of workers as more of its nodes. */
function stackFilesOf(page: string) {
  return yamlOf(page).flatMap((snippet) => {
    if (snippet.config) return [snippet];
    if (!Object.keys(snippet).some((key) => key.startsWith(PREFIX))) return [];
    const sections = Object.entries(snippet).map(([key, value]) => [key.replace(PREFIX, ""), value]);
    const edits = Object.fromEntries(sections);
    if (edits.nodeGroups) return [{ config: { ...ROOMY, ...edits } }];
    if (edits.nodes?.every(({ role }: { role: string }) => role === "worker")) edits.nodes.push(...labNodes());
    return [{ config: rawWith(edits) }];
  });
}

const snippets = PAGES.flatMap((page) => stackFilesOf(page).map((file, index) => [index + 1, page, file] as const));

test.each(snippets)("stack snippet %i of %s is valid", (_, page, file) => {
  const text = JSON.stringify(file).replaceAll("ssh-ed25519 AAAA…", PUBLIC_KEY);
  expect(() => parseStackFile(Buffer.from(text), page)).not.toThrow();
});

test("every dotted key that starts with a section's name exists", () => {
  const names = stackKeys().map(({ name }) => name.replaceAll("[]", ""));
  // Prose writes a node's or a workspace's own keys without the list that holds them.
  const exists = (key: string) => names.some((name) => `.${name}`.endsWith(`.${key}`));
  const isKey = (span: string) => /^\w+(\.[a-z]\w*)+$/.test(span) && names.includes(span.split(".")[0]!);
  const programs = PAGES.flatMap((page) => blocksOf(page, "ts")).join();
  const isName = (span: string) => /\.(local|yaml|json|ts|md)$/.test(span) || programs.includes(`${span}(`);
  const keys = PAGES.flatMap(spansOf).filter((span) => isKey(span) && !isName(span));
  expect(keys).toContain("gpu.mode");
  expect(keys.filter((key) => !exists(key))).toEqual([]);
});
