import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { messageOf } from "../host/program";

export const WEBHOOK_PORT = 10250;

export interface PatchOperation {
  readonly op: "add";
  readonly path: string;
  readonly value: unknown;
}

/** Returns the changes to make to an object, or throws to deny it. */
export type Review<T> = (object: T) => readonly PatchOperation[];

function verdict<T>(review: Review<T>, object: T): object {
  try {
    const patch = review(object);
    if (patch.length === 0) return { allowed: true };
    return { allowed: true, patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
  } catch (error) {
    return { allowed: false, status: { code: 403, message: messageOf(error) } };
  }
}

/** Serves an admission webhook. `identity` is asked again for each connection, so that a renewal takes effect. */
export function serveWebhook<T>(identity: () => { cert: string; key: string }, review: Review<T>): void {
  const server = createServer(identity(), (incoming, outgoing) => {
    json(incoming)
      .then((body) => {
        const { apiVersion, request } = body as { apiVersion: string; request: { uid: string; object: T } };
        const response = { uid: request.uid, ...verdict(review, request.object) };
        outgoing.setHeader("content-type", "application/json");
        outgoing.end(JSON.stringify({ apiVersion, kind: "AdmissionReview", response }));
      })
      .catch(() => outgoing.writeHead(400).end());
  });
  server.prependListener("connection", () => server.setSecureContext(identity()));
  server.listen(WEBHOOK_PORT);
}
