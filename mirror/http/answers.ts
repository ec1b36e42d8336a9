import { type MirrorCheck, MirrorError } from "../finding";

export interface Answer {
  /** As it was asked for, before any redirect. */
  readonly url: string;
  readonly status: number;
  readonly statusText: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Buffer;
  /** Of the whole body, also where only its start was kept. */
  readonly sha256: string;
}

export function header({ headers }: Pick<Answer, "headers">, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.join(", ") : value;
}

function head(answer: Answer): string {
  return answer.body.toString("utf8", 0, 4096).trimStart();
}

export function contentType(answer: Answer): string {
  return header(answer, "content-type") ?? "no content type";
}

export function isWebPage(answer: Answer): boolean {
  return /html/i.test(contentType(answer)) || /^<(!doctype html|html|head|body)/i.test(head(answer));
}

/** The server's own reason, without markup. Nexus puts it in the status line, the body, or both. */
export function reasonOf(answer: Answer): string {
  const text = head(answer)
    .replace(/<(script|style)[^]*?(<\/\1>|$)|<[^>]*>?/gi, " ")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return text.length > 300 ? `${text.slice(0, 300)}…` : text;
}

export function describeStatus(answer: Answer): string {
  const reason = reasonOf(answer);
  const status = `${answer.status} ${answer.statusText}`.trim();
  return `${answer.url} answered ${status}${reason && !status.includes(reason) ? ` (${reason})` : ""}`;
}

/** The advice for the two states in which Nexus refuses whoever asks. */
export function blockedBy(answer: Answer): string | undefined {
  if (answer.status < 400 || answer.status === 404) return undefined;
  const reason = `${answer.statusText} ${reasonOf(answer)}`;
  const overLimit = answer.status === 402 || answer.status === 429 || /\b(limits?|quota)\b/i.test(reason);
  if (/EULA|licen[cs]e agreement/i.test(reason) || (/licen[cs]e/i.test(reason) && !overLimit)) {
    return "Have the mirror's administrator accept the licence, which blocks all downloads.";
  }
  if (!overLimit) return undefined;
  return (
    "The server is over a limit. Nexus Community Edition takes in nothing new past its daily limit of requests or its " +
    "limit of components: look at its Usage Center, and wait, or use the bundle from a directory."
  );
}

export function loginRefused(answer: Answer, username: string): MirrorError {
  const remedy = "Check mirror.username and the secret mirrorPassword, and that this user may read that repository.";
  return new MirrorError("mirror-login", `As ${username}, ${describeStatus(answer)}.`, remedy, answer.status);
}

/** Throws unless the answer is the thing itself. `ifMissing` is the advice for a 404. */
export function requireContent(answer: Answer, id: MirrorCheck, what: string, ifMissing: string): void {
  if (answer.status !== 200 && answer.status !== 206) {
    throw new MirrorError(id, `${what}: ${describeStatus(answer)}.`, adviceFor(answer, ifMissing), answer.status);
  }
  if (isWebPage(answer)) {
    throw new MirrorError(
      id,
      `${what}: ${answer.url} answered with a web page (${contentType(answer)}).`,
      "Check mirror.url and the repository's name, and that no login page or proxy stands in front of the mirror.",
    );
  }
}

function adviceFor(answer: Answer, ifMissing: string): string {
  if (answer.status === 404) return ifMissing;
  const blocked = blockedBy(answer);
  if (blocked) return blocked;
  if (answer.status === 401 || answer.status === 403) {
    return "Let the anonymous user read that repository, or name one that may in mirror.username, with the secret mirrorPassword.";
  }
  return "Look at the mirror's log, and at the repository's connection to its upstream.";
}
