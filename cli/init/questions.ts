import { createInterface } from "node:readline";
import { type Answers, type Fault, formatFaults, judge } from "./answers";
import { type Setting, SETTINGS } from "./settings";

export interface Terminal {
  readonly input: NodeJS.ReadableStream;
  readonly output: NodeJS.WritableStream;
}

function isAsked({ required, asked }: Setting, answers: Answers): boolean {
  return required ?? (typeof asked === "string" ? Boolean(answers.get(asked)?.length) : asked === true);
}

/** An address is also wrong when the subnet is, and the message then names that key. */
function mayMend({ flag, key = [] }: Setting, { flags, message }: Fault): boolean {
  return flags.includes(flag) || (key.length > 1 && message.includes(key.join(".")));
}

/** Asks for what the flags left open, and again for whatever the parser refuses. */
export async function interview(flags: Answers, { input, output }: Terminal): Promise<Answers> {
  const reader = createInterface({ input, output });
  // Unlike `question`, this loses no line of a paste.
  const lines = reader[Symbol.asyncIterator]();
  const answers = new Map(flags);

  async function ask({ flag, about, value, many, required }: Setting): Promise<void> {
    const texts: string[] = [];
    for (;;) {
      const isNeeded = required && texts.length === 0;
      const ending = isNeeded ? "" : `; Enter ${texts.length > 0 ? "when done" : "to skip"}`;
      const subject = texts.length > 0 ? "Another" : `${about[0]?.toUpperCase()}${about.slice(1)}`;
      reader.setPrompt(`${subject} (${value?.toUpperCase()}${ending}): `);
      reader.prompt();
      const line = await lines.next();
      if (line.done) throw new Error("\nNothing was written, because the questions were not finished.");
      const text = line.value.trim();
      if (text) texts.push(text);
      if (text ? !many : !isNeeded) break;
    }
    answers.set(flag, texts);
  }

  try {
    for (const setting of SETTINGS) if (!answers.has(setting.flag) && isAsked(setting, answers)) await ask(setting);
    for (let { faults } = judge(answers); faults.length > 0; { faults } = judge(answers)) {
      if (faults.some((fault) => fault.flags.length === 0)) break;
      output.write(`\n${formatFaults(faults)}\n\n`);
      for (const setting of SETTINGS) if (faults.some((fault) => mayMend(setting, fault))) await ask(setting);
    }
    return answers;
  } finally {
    reader.close();
  }
}
