import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { SiteNode } from "../../config/site";
import { quote } from "../../hosts/ssh/shell";
import { type Answer, type Ask, complaint, kube } from "../diagnosis/access/hosts";
import { knownRemedy } from "../diagnosis/causes/remedies";
import { itemsOf, type KubeEvent, type Resource } from "../diagnosis/observe/objects";
import { failed, NO_API, skipped, Verdict } from "./check";
import { OWNER } from "./clean-up";
import { scaffolding } from "./manifests";

/** sshd drops logins beyond its MaxStartups of 10. */
const LANES = 4;
const QUESTIONS_AT_ONCE = 8;
const OBJECTS_AT_ONCE = 50;
const POLL_MS = 1000;
const COMMAND_SECONDS = 90;

export const INTERRUPTED = skipped("the run was interrupted");

export interface LabSettings {
  readonly run: string;
  readonly ask: Ask;
  readonly adminNode: SiteNode | undefined;
  readonly timeoutSeconds: number;
  readonly signal: AbortSignal;
}

export interface Sight {
  readonly objects: readonly Resource[];
  readonly warnings: readonly KubeEvent[];
}

/** The run's namespace, which is made when a check first needs it. */
export class Testbed {
  readonly run: string;
  private readonly shared = new Map<string, Promise<unknown>>();
  private readonly inTurn = pLimit(LANES);
  private readonly kinds = new Set<string>();
  private looking?: Promise<Sight>;

  constructor(readonly settings: LabSettings) {
    this.run = settings.run;
  }

  get isOpen(): boolean {
    return this.shared.has("namespace");
  }

  /** For what several checks need. */
  once<T>(key: string, make: () => Promise<T>): Promise<T> {
    const made = (this.shared.get(key) as Promise<T> | undefined) ?? make();
    this.shared.set(key, made);
    return made;
  }

  async create(...objects: readonly { readonly kind: string }[]): Promise<void> {
    if (!this.settings.adminNode) throw new Verdict(NO_API);
    await this.once("namespace", () => this.submit(scaffolding(this.run, OWNER)));
    for (let first = 0; first < objects.length; first += OBJECTS_AT_ONCE) {
      await this.submit(objects.slice(first, first + OBJECTS_AT_ONCE));
    }
    for (const { kind } of objects) this.kinds.add(kind.toLowerCase());
  }

  /** It waits until the pod has gone, and its devices are free. */
  async deletePod(name: string): Promise<void> {
    await this.kubectl([kube("delete", "pod", name, "-n", this.run, "--ignore-not-found", "--timeout=30s")]);
  }

  async exec(commands: readonly { readonly pod: string; readonly command: readonly string[] }[]): Promise<Answer[]> {
    const questions = commands.map(({ pod, command }) => kube("exec", pod, "-n", this.run, "--", ...command));
    const answers: Answer[] = [];
    for (let first = 0; first < questions.length; first += QUESTIONS_AT_ONCE) {
      answers.push(...(await this.kubectl(questions.slice(first, first + QUESTIONS_AT_ONCE))));
    }
    return answers;
  }

  /** Those who ask within the same second share one answer. */
  look(): Promise<Sight> {
    this.looking ??= sleep(POLL_MS)
      .then(() => this.read())
      .finally(() => (this.looking = undefined));
    return this.looking;
  }

  /** Tries until the result is good or the time is up, and gives the last result either way. */
  async until<T>(attempt: () => Promise<T>, isGood: (result: T) => boolean, mostSeconds = Infinity): Promise<T> {
    const deadline = Date.now() + Math.min(mostSeconds, this.settings.timeoutSeconds) * 1000;
    for (;;) {
      this.stopIfInterrupted();
      const paced = sleep(POLL_MS);
      const result = await attempt();
      if (isGood(result) || Date.now() >= deadline) return result;
      await paced;
    }
  }

  stopIfInterrupted(): void {
    if (this.settings.signal.aborted) throw new Verdict(INTERRUPTED);
  }

  private async read(): Promise<Sight> {
    const [answer] = await this.kubectl([kube("get", [...this.kinds, "events"].join(","), "-n", this.run, "-ojson")]);
    if (!answer?.ok) throw new Verdict(skipped(`the API stopped answering: ${answer ? complaint(answer) : ""}`));
    const objects = itemsOf<Resource & KubeEvent & { type?: string }>(answer.out);
    return { objects, warnings: objects.filter(({ kind, type }) => kind === "Event" && type === "Warning") };
  }

  private async submit(items: readonly object[]): Promise<void> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    const [answer] = await this.kubectl([`kube create --filename=- >/dev/null <<<${quote(list)}`]);
    if (answer?.ok) return;
    const said = answer ? complaint(answer) : "";
    throw new Verdict(failed(`the API refused a test object: ${said}`, knownRemedy(said)));
  }

  private kubectl(questions: readonly string[]): Promise<Answer[]> {
    const { ask, adminNode } = this.settings;
    const send = async (): Promise<Answer[]> => {
      if (!adminNode) throw new Verdict(NO_API);
      this.stopIfInterrupted();
      const options = { seconds: COMMAND_SECONDS, library: `KUBE_TIMEOUT=${COMMAND_SECONDS}s` };
      const reply = await ask(adminNode, Object.fromEntries(questions.entries()), options);
      if (reply.unreached) throw new Verdict(skipped(`${adminNode.name} was lost: ${reply.unreached.found}`));
      return Object.values(reply.answers);
    };
    return this.inTurn(send);
  }
}
