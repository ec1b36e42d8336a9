import { PassThrough } from "node:stream";
import pLimit from "p-limit";
import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import type { Streams } from "../ssh/execute";
import { excerpt } from "../ssh/failure";
import { runAsRoot } from "../ssh/session";
import { assignments, quote } from "../ssh/shell";
import { retireStep } from "../steps/host";
import { resultOf } from "../steps/run";
import { secretParametersOf, type Step, stepScript, withNeeds } from "../steps/step";
import { HostFailure } from "./refusal";

const TRANSFER_SECONDS = 4 * 3600;
const SIDE_BY_SIDE = 16;

/** Waits for all, so that nothing is still at work when a failure is reported. */
export async function onEach<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const limit = pLimit(SIDE_BY_SIDE);
  const results = await Promise.allSettled(items.map((item) => limit(() => work(item))));
  const messages = results.flatMap((result) =>
    result.status === "rejected" ? [(result.reason as Error).message] : [],
  );
  if (messages.length > 0) throw new HostFailure(messages.join("\n"));
}

/** Runs steps and moves files over SSH, without Pulumi. */
export class Remote {
  constructor(
    readonly site: Site,
    readonly secrets: Secrets,
    readonly say: (line: string) => void,
  ) {}

  /** Gives the step's result. What the step says, its failure report included, is shown as it comes. */
  async run(node: SiteNode, step: Step, revision: string = "0"): Promise<string> {
    const script = `set -- update ${quote(revision)}\n${stepScript(step, secretParametersOf(step, this.secrets))}`;
    let unfinishedLine = "";
    const onStderr = (data: Buffer): void => {
      const lines = (unfinishedLine + data.toString()).split("\n");
      unfinishedLine = lines.pop() ?? "";
      for (const line of lines.map((each) => excerpt(each, this.secrets)))
        if (line) this.say(`  ${node.name}: ${line}`);
    };
    const result = await runAsRoot(this.site, node, this.secrets, script, step.timeoutSeconds, { onStderr });
    if (result.ok) return resultOf(result.stdout);
    const { id, found, remedy } = result.finding;
    const cause = id === "ssh-script" ? "Its report is above." : `${found} ${remedy}`;
    throw new HostFailure(`The step ${step.name} failed on ${node.name}. ${cause}`);
  }

  async *download(node: SiteNode, path: string): AsyncGenerator<Buffer> {
    // By its size, since a login shell may print more when it ends.
    const size = await this.script(node, `stat --dereference --format %s -- ${quote(path)}`);
    let left = Number.parseInt(size, 10);
    const output = new PassThrough();
    this.script(node, `cat -- ${quote(path)}`, { output }).then(
      () => output.end(),
      (error: Error) => output.destroy(error),
    );
    for await (const chunk of output as AsyncIterable<Buffer>) {
      if (left > 0) yield chunk.subarray(0, left);
      left -= chunk.length;
    }
  }

  /** Into a folder that only root can read. */
  async upload(node: SiteNode, path: string, size: number, input: AsyncIterable<Buffer>): Promise<void> {
    const script = [
      assignments({ FILE: path, SIZE: size }),
      'umask 077 && mkdir -p "${FILE%/*}" && rm -f "$FILE" || exit',
      'free=$(df --output=avail --block-size 1 "${FILE%/*}" | tail -n 1)',
      '((free > SIZE)) || { echo "There is no room for the $SIZE bytes of $FILE." >&2; exit 1; }',
      'cat >"$FILE"; exit',
    ];
    await this.script(node, script.join("\n"), { input });
  }

  async remove(node: SiteNode, path: string): Promise<void> {
    await this.script(node, `rm -f -- ${quote(path)}`);
  }

  private async script(node: SiteNode, script: string, streams?: Streams): Promise<string> {
    const result = await runAsRoot(this.site, node, this.secrets, script, TRANSFER_SECONDS, streams);
    if (result.ok) return result.stdout;
    throw new HostFailure(`A transfer failed on ${node.name}. ${result.finding.found} ${result.finding.remedy}`);
  }
}

/** Runs the function `action` of a file in hosts/shell/recovery. */
export function recoveryStep(file: string, action: string, node: SiteNode, parameters: Step["parameters"] = {}): Step {
  return {
    name: action.replaceAll("_", "-"),
    sources: withNeeds(`recovery/${file}`, "recovery/action"),
    parameters: { ACTION: action, NODE_NAME: node.name, NODE_ADDRESS: node.address, ...parameters },
    changesHost: true,
    timeoutSeconds: 1800,
  };
}

/** The reset of a node that leaves, without its conditions: the caller has made sure. */
export function resetStep(site: Site): Step {
  const retire = retireStep(site);
  const sources = withNeeds("lib/reset", "recovery/action");
  return { ...retire, name: "reset", sources, parameters: { ...retire.parameters, ACTION: "clean_host" } };
}
