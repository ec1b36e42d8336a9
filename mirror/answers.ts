import type { Answer } from "./client";
import { type MirrorCheck, MirrorError } from "./finding";

function head(answer: Answer): string {
  return answer.body.toString("utf8", 0, 4096).trimStart();
}

export function contentType(answer: Answer): string {
  return answer.headers["content-type"] ?? "no content type";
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

export function mentionsLicence(answer: Answer): boolean {
  return /EULA|licen[cs]e/i.test(answer.statusText + reasonOf(answer));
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
  if (mentionsLicence(answer)) return "Have the mirror's administrator accept the licence, which blocks all downloads.";
  if (answer.status === 401 || answer.status === 403) return "Let the anonymous user read that repository.";
  return "Look at the mirror's log, and at the repository's connection to its upstream.";
}

export function parseJson(answer: Answer): unknown {
  try {
    return JSON.parse(answer.body.toString());
  } catch {
    return undefined;
  }
}
