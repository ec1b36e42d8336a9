import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { parseStackFile, readStackConfig } from "../../config/stack-file";
import { quote } from "../../hosts/ssh/shell";
import { bundleDirectory, bundleUrl } from "../../mirror/layout";
import { lockPath } from "../../mirror/lock";
import { PACKAGE_ROOT } from "../project";
import { type Answers, interview } from "./answers";
import { dependencyOn, jsonValue, tarballOutside } from "./origin";
import { SETTINGS } from "./settings";
import * as site from "./site-files";
import { fromAnswers, fromExample, fromFile, type NewStack } from "./stack-source";

export interface InitOptions {
  readonly stack?: string;
  readonly package?: string;
  readonly from?: string;
  readonly fromCluster?: string;
  readonly example?: string;
}

function checkedName(name: string): string {
  if (/^\w[-\w.]{0,99}$/.test(name)) return name;
  throw new Error(`${JSON.stringify(name)} cannot name a stack. Give --stack a name of letters, digits and \`_.-\`.`);
}

async function newStack({ from, fromCluster, example }: InitOptions, flags: Answers): Promise<NewStack> {
  if (from !== undefined) return fromFile(from);
  if (fromCluster !== undefined) return (await import("./from-cluster")).fromCluster(fromCluster, flags);
  if (example !== undefined) return fromExample(example);
  const asks = process.stdin.isTTY && SETTINGS.some(({ flag, required }) => required && !flags.has(flag));
  return fromAnswers(asks ? await interview(flags, { input: process.stdin, output: process.stderr }) : flags);
}

/** Set after `npm install gpuplane` in that folder: its package.json then serves. */
function installedFrom(folder: string): string | undefined {
  const file = join(folder, "package.json");
  if (jsonValue(file, "type") === "module")
    throw new Error(`Nothing was written: ${file} has "type": "module", and the program is CommonJS. Remove that key.`);
  const spec = jsonValue(file, "dependencies", "gpuplane");
  return typeof spec === "string" ? spec : undefined;
}

function holds(file: string, content: string | Buffer): boolean {
  return site.exists(file) && readFileSync(file).equals(Buffer.from(content));
}

function linesToAdd(folder: string, conveniences: ReadonlyMap<string, string>): string[] {
  return [...conveniences].flatMap(([name, text]) => {
    const own = readFileSync(join(folder, name), "utf8").split(/\r?\n/);
    const lacking = text.split("\n").filter((line) => /^[^#]/.test(line) && !own.includes(line));
    return lacking.length > 0 ? [`Your ${name} was kept. Add to it: ${lacking.join(" ")}`] : [];
  });
}

function nextCommands(folder: string, name: string, text: string, install: readonly string[]): string[] {
  const path = relative(process.cwd(), folder);
  // Pulumi Cloud leaves only its secrets in the file.
  const hasState = /^(encryptionsalt|secretsprovider):|^[^#\n]*\bsecure:/m.test(text);
  const { ssh, nodes, mirror, cluster } = parseStackFile(Buffer.from(text), name);
  const hasKey = "sshPrivateKey" in readStackConfig(Buffer.from(text), name);
  const unknownHosts = ssh.acceptNewHostKeys ? [] : nodes.filter((node) => !node.ssh.hostKey);
  const { user, address, port } = unknownHosts[0]?.ssh ?? {};
  const firstTime = [
    ...(address && !ssh.bastion
      ? [
          `ssh -p ${port} ${user}@${address} true    # and so for each host: compare its key, which known_hosts then keeps`,
        ]
      : []),
    // A cluster that runs has had its files from the mirror, and `check` says if any is missing.
    ...(bundleUrl(mirror) && !cluster.adopt ? ["npx gpuplane bundle    # on a machine with internet"] : []),
    ...(mirror.url && !bundleDirectory(mirror) && !cluster.adopt
      ? ["npx gpuplane bundle push    # with GPUPLANE_PUSH_USERNAME and GPUPLANE_PUSH_PASSWORD set"]
      : []),
  ];
  return [
    ...(path ? [`cd ${/^\w[-\w./]*$/.test(path) ? path : quote(folder)}`] : []),
    ...install,
    ...(hasState
      ? [`pulumi stack select ${name}`]
      : ["pulumi login --local    # or your team's backend", `pulumi stack init ${name}`]),
    ...(hasKey
      ? []
      : ["ssh-add    # a key that the hosts accept, or set the secret sshPrivateKey to one made for the site"]),
    ...(hasState ? [] : firstTime),
    "npx gpuplane check",
    ...(cluster.adopt ? ["pulumi preview    # lists every difference, and what restarts"] : []),
    "pulumi up",
  ];
}

export async function runInit(given: string, options: InitOptions, flags: Answers): Promise<void> {
  const folder = resolve(given);
  // Before any question is asked.
  if (options.stack !== undefined) checkedName(options.stack);
  const installed = options.package === undefined ? installedFrom(folder) : undefined;
  const isInstalled = installed !== undefined;
  site.refuseExisting(folder, [...site.PROGRAM_FILES, ...(isInstalled ? [] : ["package.json"])]);
  const dependency = isInstalled ? undefined : await dependencyOn(PACKAGE_ROOT, options.package);
  const copy = installed === undefined ? undefined : tarballOutside(folder, installed);
  const conveniences = site.conveniences(dependency?.spec ?? installed ?? "");

  const stack = await newStack(options, flags);
  const name = checkedName(options.stack ?? stack.name ?? "main");
  const stackFile = `Pulumi.${name}.yaml`;
  const wanted: site.Files = new Map([
    ...site.programFiles(),
    ...(dependency ? site.packageFiles(dependency) : []),
    ...(copy ? [[copy.name, copy.content] as const] : []),
    ...[...conveniences].filter(([file]) => !site.exists(join(folder, file))),
    [stackFile, stack.text],
    ...(stack.lock ? [[lockPath(stackFile), stack.lock] as const] : []),
  ]);
  // The tarball may lie in this folder already.
  const files = new Map([...wanted].filter(([file, content]) => !holds(join(folder, file), content)));
  site.createFiles(folder, files);

  const edit = options.example === undefined ? "" : ` Put your own machines and addresses in ${stackFile}.`;
  const install = copy
    ? [`npm install ${quote(`./${copy.name}`)}    # the copy, which a teammate gets too`]
    : isInstalled
      ? []
      : ["npm install"];
  const commands = nextCommands(folder, name, stack.text, install).map((command) => `  ${command}`);
  const wrote = `Wrote ${[...files.keys()].join(", ")} to ${folder}.${edit}`;
  console.log(
    [wrote, ...(stack.remarks ?? []), ...linesToAdd(folder, conveniences), "", "Next:", ...commands].join("\n"),
  );
}
