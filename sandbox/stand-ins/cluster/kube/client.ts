import { readFileSync } from "node:fs";
import { IncomingMessage } from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { requiredEnv } from "../host/program";
import { Kind, KubeObject, Manifest, Metadata } from "./objects";

export const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const REQUEST_TIMEOUT_MS = 15_000;

export interface Connection {
  readonly host: string;
  readonly port: number;
  readonly ca: Buffer;
  readonly cert?: Buffer;
  readonly key?: Buffer;
  readonly tokenFile?: string;
}

export interface RequestOptions {
  readonly body?: object;
  readonly contentType?: string;
  readonly timeoutMs?: number;
}

type Address = Pick<Metadata, "name" | "namespace">;

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** For `.catch()`: turns one HTTP status into `undefined`. */
export function tolerate(code: number): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && error.code === code) return undefined;
    throw error;
  };
}

export function pathOf({ apiVersion, plural }: Kind, { namespace, name }: Partial<Address> = {}): string {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return [root, namespace && `namespaces/${namespace}`, plural, name].filter(Boolean).join("/");
}

export class Client {
  // Keep-alive probes are what ends a watch on an API server that lost its power.
  private readonly agent = new https.Agent({ keepAlive: true, keepAliveMsecs: 5_000 });

  constructor(private readonly connection: Connection) {}

  static inCluster(): Client {
    return new Client({
      host: requiredEnv("KUBERNETES_SERVICE_HOST"),
      port: Number(requiredEnv("KUBERNETES_SERVICE_PORT")),
      ca: readFileSync(`${SERVICE_ACCOUNT}/ca.crt`),
      tokenFile: `${SERVICE_ACCOUNT}/token`,
    });
  }

  /** Resolves with the response of a successful request. The time limit covers reading it, too. */
  async open(method: string, path: string, options: RequestOptions = {}): Promise<IncomingMessage> {
    const { tokenFile, ...tls } = this.connection;
    const { body, contentType = "application/json", timeoutMs = REQUEST_TIMEOUT_MS } = options;
    const headers = {
      "content-type": contentType,
      ...(tokenFile && { authorization: `Bearer ${readFileSync(tokenFile, "utf8").trim()}` }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = https.request({ ...tls, method, path, headers, agent: this.agent }, resolve);
      const giveUp = (): void => void request.destroy(new Error(`${method} ${path}: no answer in time`));
      const whole = setTimeout(giveUp, timeoutMs);
      const headersDue = setTimeout(giveUp, Math.min(timeoutMs, REQUEST_TIMEOUT_MS));
      request.on("response", ({ socket }) => {
        clearTimeout(headersDue);
        socket.setKeepAlive(true, 5_000);
      });
      request.on("close", () => [whole, headersDue].forEach(clearTimeout));
      request.on("error", reject);
      request.end(body && JSON.stringify(body));
    });
    const code = response.statusCode ?? 0;
    if (code >= 300) throw new ApiError(code, `${method} ${path}: ${code} ${(await text(response)).trim()}`);
    return response;
  }

  async request<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    return JSON.parse(await text(await this.open(method, path, options))) as T;
  }

  get<T extends KubeObject>(kind: Kind<T>, address: Address, timeoutMs?: number): Promise<T | undefined> {
    return this.request<T>("GET", pathOf(kind, address), { timeoutMs }).catch(tolerate(404));
  }

  async list<T extends KubeObject>(kind: Kind<T>): Promise<T[]> {
    return (await this.request<{ items: T[] }>("GET", pathOf(kind))).items;
  }

  /** Creates the object, or replaces the version that its `resourceVersion` names. A lost race is a 409. */
  write<T extends KubeObject>(kind: Kind<T>, manifest: Manifest, timeoutMs?: number): Promise<T> {
    const { namespace, resourceVersion } = manifest.metadata;
    const options = { body: { apiVersion: kind.apiVersion, kind: kind.kind, ...manifest }, timeoutMs };
    return resourceVersion
      ? this.request("PUT", pathOf(kind, manifest.metadata), options)
      : this.request("POST", pathOf(kind, { namespace }), options);
  }

  apply<T extends KubeObject>(kind: Kind<T>, manifest: Manifest): Promise<T> {
    return this.request("PATCH", `${pathOf(kind, manifest.metadata)}?fieldManager=stand-in&force=true`, {
      body: { apiVersion: kind.apiVersion, kind: kind.kind, ...manifest },
      contentType: "application/apply-patch+yaml",
    });
  }

  async patch(kind: Kind, address: Address, body: object, subresource = ""): Promise<void> {
    const contentType = "application/merge-patch+json";
    await this.request("PATCH", pathOf(kind, address) + subresource, { body, contentType });
  }

  /** Writes the given status fields if one differs, unless the object has changed or gone since it was read. */
  async setStatus(kind: Kind, object: KubeObject, status: object): Promise<void> {
    const current = object.status ?? {};
    if (isDeepStrictEqual(JSON.parse(JSON.stringify({ ...current, ...status })), current)) return;
    const body = { metadata: { resourceVersion: object.metadata.resourceVersion }, status };
    await this.patch(kind, object.metadata, body, "/status").catch(tolerate(409)).catch(tolerate(404));
  }

  async delete(kind: Kind, address: Address): Promise<void> {
    await this.request("DELETE", pathOf(kind, address)).catch(tolerate(404));
  }
}
