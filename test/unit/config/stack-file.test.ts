import { parseStackFile, readStackConfig } from "../../../config/stack-file";
import { LAB_TEXT as LAB, labRaw, labSite } from "../../support/sites";
import { problemsOf } from "./problems";

const LAST_LINE = LAB.split("\n").length;
const lineOf = (text: string) => LAB.split("\n").findIndex((line) => line.includes(text)) + 1;
const read = (content: string | Buffer) => readStackConfig(Buffer.from(content), "Pulumi.test.yaml");
const refusals = (content: string | Buffer) => problemsOf(() => read(content));

describe("reads the same keys from a file with", () => {
  const utf16 = Buffer.from(`\ufeff${LAB}`, "utf16le");
  const anchored = LAB.replaceAll("role: control-plane", "<<: *plane").replace(
    "config:",
    "x: &plane { role: control-plane, name: overridden }\nconfig:",
  );
  test.each<[string, string | Buffer]>([
    ["CRLF", LAB.replaceAll("\n", "\r\n")],
    ["a byte order mark", `\ufeff${LAB}`],
    ["UTF-16LE", utf16],
    ["UTF-16BE", Buffer.from(utf16).swap16()],
    ["no prefixes", LAB.replaceAll("gpuplane:", "")],
    ["Pulumi's old prefix", LAB.replaceAll("gpuplane:", "gpuplane:config:")],
    [
      "other namespaces and a salt",
      `encryptionsalt: v1:x\n${LAB}  pulumi:tags: { a: 1.10 }\n  kubernetes:cluster: x\n`,
    ],
    ["anchors", anchored],
    ["a section stored as JSON", LAB.replace("gpu:\n    mode: hami", `gpu: '{"mode":"hami"}'`)],
    ["a document marker", `---\n${LAB}`],
  ])("%s", (_, content) => expect(read(content)).toEqual(labRaw()));
});

describe("refuses", () => {
  test.each<[string, string | Buffer, RegExp]>([
    [
      "a section written twice",
      `${LAB}  gpuplane:gpu: {}\n`,
      new RegExp(`gpu: written twice, on lines ${lineOf("gpuplane:gpu:")} and ${LAST_LINE}`),
    ],
    ["a section with and without its prefix", `${LAB}  gpu: {}\n`, /gpu: written twice/],
    ["a nested key written twice", `${LAB}    mode: whole\n`, /gpu.mode: written twice/],
    [
      "a float for a version",
      LAB.replace("v1.36.4", "1.30"),
      /versions.kubernetes is 1.30: .*number 1.3 .*full version.*quotes/,
    ],
    ["an unquoted vendor id", LAB.replace('"14e4"', "14e4"), /vendor is 14e4: .*140000.*"14e4" in quotes/],
    ["an octal number", LAB.replace("splitCount: 10", "splitCount: 010"), /splitCount is 010: .*octal/],
    ["a tag that would lose a digit", `${LAB}    hami: { values: { tag: 2.10 } }\n`, /values.tag is 2.10/],
    ["a date", `${LAB}    hami: { values: { built: 2026-01-31 } }\n`, /timestamp/],
    [
      "an encrypted value in a section",
      `${LAB}    hami: { values: { a: { secure: "v1:x" } } }\n`,
      /values.a: an encrypted value/,
    ],
    ["a misspelt namespace", LAB.replace("gpuplane:gpu:", "GPUplan:gpu:"), /Did you mean gpuplane:gpu\?/],
    [
      "another project's namespace",
      LAB.replace("gpuplane:gateway:", "infra:gateway:"),
      /Did you mean gpuplane:gateway\?/,
    ],
    ["a section outside config", `${LAB}gpuplane:os: {}\n`, /outside `config:`/],
    ["a second document", `${LAB}---\nconfig: {}\n`, /second YAML document/],
    ["a tab", LAB.replace("    mode", "\tmode"), /^line \d+: .*tabs/],
    [
      "an alias with no anchor",
      LAB.replace("domain: k8s.internal", "domain: *.k8s.internal"),
      /quote a value that begins with \*/,
    ],
    ["an alias inside its anchor", `${LAB}  gpuplane:os: &a { b: *a }\n`, /anchors cannot be resolved/],
    ["a no-break space", LAB.replace("name: lab", "name:\u00a0lab"), /no-break/],
    ["a full-width colon", LAB.replace("name: lab", "name：lab"), /full-width/],
    ["a Markdown fence", `\`\`\`yaml\n${LAB}\`\`\`\n`, /Markdown fence/],
    ["an empty file", "", /no settings under `config:`/],
    ["another encoding", Buffer.from(`# café\n${LAB}`, "latin1"), /Save it as UTF-8/],
    ["UTF-16 without a mark", Buffer.from(LAB, "utf16le"), /Save it as UTF-8/],
  ])("%s", (_, content, message) => expect(refusals(content)).toEqual([expect.stringMatching(message)]));
});

test("faults of the file come together with the site's, each with its line and in the file's order", () => {
  const content = LAB.replace("2.10.0", "2.10").replace("222.100", "222.10");
  expect(refusals(content)).toEqual([
    expect.stringContaining(`line ${lineOf("apiAddress")}: cluster.apiAddress`),
    expect.stringContaining(`line ${lineOf("hami: 2")}: versions.hami is 2.10`),
  ]);
});

test("numbers that survive are kept in overrides", () => {
  const site = parseStackFile(Buffer.from(`${LAB}    hami: { values: { scale: 1.5, count: 0 } }\n`), "file");
  expect(site.gpu.hami.values).toEqual({ scale: 1.5, count: 0 });
});

test("secret keys are passed on, and leave the site as it is", () => {
  const content = `${LAB}  gpuplane:sudoPassword:\n    secure: v1:x\n`;
  expect(read(content).sudoPassword).toEqual({ secure: "v1:x" });
  expect(parseStackFile(Buffer.from(content), "file")).toEqual(labSite());
});

test.each(["gpuplane:sudoPasword: 0123456", 'gpuplane:sudoPassword: "0123456', "gpuplane:os: { password: 0123456 }"])(
  "no message repeats the secret in `%s`",
  (line) => {
    const problems = problemsOf(() => parseStackFile(Buffer.from(`${LAB}  ${line}\n`), "file"));
    expect(problems).toEqual([expect.not.stringContaining("123456")]);
  },
);
