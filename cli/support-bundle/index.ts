import { chmodSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { create } from "tar";
import type { Site, SiteNode } from "../../config/site";
import { printable } from "../../hosts/checks/format";
import { assignments } from "../../hosts/ssh/shell";
import { checkWritable } from "../../lib/write-file";
import { type Answer, type Ask, openStack, scriptAt } from "../diagnosis/access/hosts";
import { hostLibrary } from "../diagnosis/observe/host";
import { observe } from "../diagnosis/observe/snapshot";
import type { StackOptions } from "../project";
import { summarize } from "../status/summary";
import { commonFiles, textOf } from "./contents";
import { CLUSTER_QUESTIONS, hostQuestions } from "./questions";

const COLLECT_SECONDS = 120;

export interface BundleOptions extends StackOptions {
  readonly out?: string;
  readonly lines: number;
}

export interface Bundle {
  /** By path in the archive, redacted. Each is gzipped as it arrives, or a large cluster's logs would not fit in memory. */
  readonly files: ReadonlyMap<string, Buffer>;
  /** What could not be collected, and why. */
  readonly gaps: readonly string[];
  readonly isEmpty: boolean;
}

export async function collect(site: Site, ask: Ask, lines: number, known: readonly string[]): Promise<Bundle> {
  const snapshot = await observe(site, ask);
  const library = assignments({ LOG_LINES: lines }) + hostLibrary() + scriptAt(__dirname, "collect.sh");
  const gaps = [
    ...(snapshot.adminNode ? [] : ["cluster: no API server answers."]),
    ...site.offlineNodes.map(({ name }) => `hosts/${name}: it is marked offline, and was not asked.`),
  ];
  const read = async (
    folder: string,
    node: SiteNode,
    questions: Record<string, string>,
  ): Promise<Map<string, Answer>> => {
    const { answers = {}, unreached } = await ask(node, questions, { library, seconds: COLLECT_SECONDS });
    if (unreached) gaps.push(`${folder}: ${unreached.found}`);
    return new Map(Object.entries(answers).map(([name, answer]) => [`${folder}/${name}`, answer]));
  };

  const answers = snapshot.adminNode
    ? await read("cluster", snapshot.adminNode, CLUSTER_QUESTIONS)
    : new Map<string, Answer>();
  const { files: common, redact } = commonFiles(
    { site, summary: summarize(snapshot), now: Date.now(), answers },
    known,
  );
  const files = new Map([...common].map(([path, text]) => [path, gzipSync(text)]));
  await Promise.all(
    site.nodes.map(async (node) => {
      for (const [path, answer] of await read(`hosts/${node.name}`, node, hostQuestions(node))) {
        files.set(path, gzipSync(redact(textOf(answer))));
      }
    }),
  );
  const isEmpty = answers.size === 0 && files.size === common.size;
  const told = gaps.sort().map(redact);
  files.set("not-collected.txt", gzipSync(told.map((gap) => `${gap}\n`).join("")));
  return { files, gaps: told, isEmpty };
}

function refuseToOverwrite(path: string): void {
  if (existsSync(path)) throw new Error(`${path} exists, and is not overwritten. Name another file with --out.`);
}

function writeArchive(path: string, top: string, files: Bundle["files"]): void {
  const draft = mkdtempSync(join(dirname(resolve(path)), ".gpuplane-support-"));
  try {
    for (const [name, content] of files) {
      mkdirSync(dirname(join(draft, top, name)), { recursive: true });
      writeFileSync(join(draft, top, name), gunzipSync(content));
    }
    const file = join(draft, "archive");
    create({ sync: true, gzip: true, portable: true, cwd: draft, file }, [top]);
    chmodSync(file, 0o600);
    refuseToOverwrite(path);
    renameSync(file, path);
  } finally {
    rmSync(draft, { recursive: true });
  }
}

export async function runBundle(options: BundleOptions): Promise<number> {
  const { site, secrets, ask } = await openStack(options);
  const top = `gpuplane-support-${site.cluster.name}-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}`;
  const path = options.out ?? `${top}.tar.gz`;
  refuseToOverwrite(path);
  checkWritable(path);
  const { files, gaps, isEmpty } = await collect(
    site,
    ask,
    options.lines,
    Object.values(secrets).flatMap((each) => each ?? []),
  );
  writeArchive(path, top, files);
  for (const gap of gaps) console.error(printable(`Not collected: ${gap}`));
  console.log(
    `Wrote ${files.size} files to ${path}. It holds the site's names and addresses; look through it before you send it.`,
  );
  return isEmpty ? 1 : 0;
}
